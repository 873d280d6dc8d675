workflow "path_self" {}
code "a" {
  run = ["echo", self.stdout] # error: no result yet
}
