workflow "path_present" {
  present = stage.middle.stdout # error: can end without running "middle"
}
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
code "last" {}
