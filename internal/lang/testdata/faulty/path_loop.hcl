workflow "path_loop" {}
code "a" {
  run = ["echo", stage.b.stdout] # error: can reach "a" before "b"
}
gate "b" {
  run     = ["true"]
  back_to = "a"
  max     = 2
}
