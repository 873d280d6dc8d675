workflow "guards" {
  finally = "tidy"
  result  = stage.a.ok
}
data "seen" {}
service "web" { run = ["serve", stage.first.stdout] }
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
code "last" {
  with = ["web"]
  run = [
    try(stage.middle.stdout, ""),
    can(stage.middle) ? stage.middle.stdout : "",
    !can(stage.middle.ok) ? "" : stage.middle.stdout,
    try(stage.middle.ok, false) && run.cost_usd < 1 ? stage.middle.stdout : "",
    try(stage.middle, null) != null ? stage.middle.stdout : "",
    can(stage.middle) && stage.middle.ok,
    "%{if self.visit > 1}${stage.judge.feedback}${self.stdout}%{endif}",
    [for stage in [{ judge = "x" }] : stage.judge][0],
  ]
  set = { seen = [self.stdout, stage.last.stdout] }
}
gate "judge" {
  run      = ["true"]
  feedback = self.stdout
  back_to  = "last"
  max      = 1
}
parallel "both" {
  max_parallel = 1
  code "a" {}
  code "b" { run = ["echo", stage.a.stdout] }
  set = { seen = stage.b.stdout }
}
code "tidy" { run = ["echo", run.status == "succeeded" ? stage.b.stdout : ""] }
