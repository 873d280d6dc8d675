workflow "path_later" {}
code "a" {
  run = ["echo", stage.b.stdout] # error: can reach "a" before "b"
}
code "b" {}
