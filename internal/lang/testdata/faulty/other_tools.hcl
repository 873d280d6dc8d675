workflow "other_tools" {}
code "a" {
  depends_on = ["b"] # error: Stages run from top to bottom
  needs      = ["b"] # error: Stages run from top to bottom
  count      = 3     # error: for_each = range(N)
  if         = true  # error: Write when = CONDITION
  on "done" {
    if = true # error: Write when = CONDITION
    to = "end"
  }
}
