workflow "path_question" {}
gate "a" {
  ask    = "Fine?"
  attach = [self.error] # error: no result yet
}
