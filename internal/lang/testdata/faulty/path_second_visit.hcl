workflow "path_second_visit" {}
code "first" {
  on "skip" {
    when = run.cost_usd > 1
    to   = "last"
  }
}
code "middle" { run = ["true"] }
gate "last" {
  run     = ["echo", self.visit > 1 ? stage.middle.stdout : ""] # error: can reach "last" before "middle" has run
  back_to = "first"
  max     = 1
}
