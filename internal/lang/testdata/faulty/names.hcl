workflow "names" {
  result  = self.text             # error: cannot read self
  presnet = "x"                   # error: Did you mean "present"?
  step "one" { stages = ["a", "zzz"] } # error: There is no stage "zzz"
  step "two" { stages = ["a"] }   # error: is in the step "one" already
}
input "task" {}
input "task" {}                   # error: is taken by the input block on line 7
input "odd name" {}               # error: Invalid name
input "late" { default = input.task } # error: cannot refer to other values
input "typed" { type = "string" } # error: without quotes
input "strange" { type = lsit(string) } # error: Did you mean "list"?
input "unfit" {
  type    = enum("a", "b")
  default = "c"                   # error: Expected one of "a", "b"
}
data "count" { type = number }
locals {
  now = run.dir                   # error: fixed at launch
}
code "a" {
  run = [
    input.tsak,                   # error: Did you mean "task"?
    task,                         # error: Did you mean input.task?
    var.task,                     # error: There is nothing called "var"
    local.nope,                   # error: There is no local.nope
    run.folder,                   # error: There is no run.folder
    trimspaec("x"),               # error: Did you mean "trimspace"?
    try(stage.b.output.verdcit, ""), # error: Did you mean "verdict"?
    stage.b.output.items[0].nmae, # error: Did you mean "name"?
    stage.b.stdout,               # error: stage.b has no field "stdout"
    stage.b.text.length,          # error: has the type string
    self.vist,                    # error: Did you mean "visit"?
  ]
  set = { cuont = 1 }             # error: Did you mean "count"?
}
agent "b" {                       # error: add "b" to one of them
  profile = "absent"              # error: There is no profile "absent"
  prompt  = "x"
  output  = object({ verdict = string, items = list(object({ name = string })) })
}
