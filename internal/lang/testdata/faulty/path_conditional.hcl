workflow "path_conditional" {}
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
code "last" {
  run = ["echo", run.cost_usd > 1 ? "" : stage.middle.stdout] # error: can reach "last" before "middle" has run
}
