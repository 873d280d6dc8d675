workflow "path_finally" {
  finally = "tidy"
}
code "a" {}
code "tidy" {
  run = ["echo", stage.a.stdout] # error: also runs if the run fails
}
