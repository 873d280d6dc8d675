workflow "path_exhausted" {}
gate "tests" {
  run       = ["true"]
  back_to   = "fix"
  max       = 0
  exhausted = "report"
  next      = "end"
}
code "fix" {}
code "format" { next = "tests" }
code "report" {
  run = ["echo", stage.fix.stdout] # error: can reach "report" before "fix"
}
