workflow "when" {}
input "review" {
  type    = bool
  default = true
}
data "text" {}
code "review" {
  when = input.review
  run  = ["true"]
  set  = { text = self.stdout }
}
gate "alike" {
  when   = input.review
  accept = stage.review.stdout == ""
}
code "guarded" {
  when = can(stage.review) && stage.review.ok
  run  = ["echo", stage.review.stdout]
}
parallel "block" {
  when         = data.text != ""
  max_parallel = 1
  code "first" { run = ["true"] }
  code "second" { run = ["echo", stage.first.stdout] }
  set = { text = stage.second.stdout }
}
