workflow "path_wrong_branch" {}
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
code "last" {
  run = ["echo", can(stage.middle) ? "" : stage.middle.stdout] # error: can reach "last" before "middle" has run
}
