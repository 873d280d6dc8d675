workflow "path_own_name" {}
code "a" {
  run = ["echo", stage.a.stdout] # error: no result yet
}
