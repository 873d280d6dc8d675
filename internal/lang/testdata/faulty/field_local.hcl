workflow "field_local" {}
input "branch" {}
locals { target = { branch = input.branch } }
code "review" {
  run = ["review"]
  output = object({
    verdict  = enum("approve", "revise")
    passed   = bool
    score    = number
    findings = list(object({ file = string, level = enum("low", "high") }))
    by_file  = map(object({ lines = number }))
  })
}
code "say" {
  run   = ["cat"]
  stdin = try(local.target.brnach, "") # error: Did you mean "branch"?
}
