workflow "exhausted" {}
gate "tests" {
  run       = ["true"]
  back_to   = "fix"
  max       = 2
  exhausted = "report"
  next      = "end"
}
code "fix" {}
code "format" { next = "tests" }
code "report" { run = ["echo", stage.fix.stdout, stage.format.stdout, stage.tests.feedback] }
