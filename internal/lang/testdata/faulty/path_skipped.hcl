workflow "path_skipped" {}
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
code "last" {
  run = ["echo", stage.middle.stdout] # error: can reach "last" before "middle" has run
}
