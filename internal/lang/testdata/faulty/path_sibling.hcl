workflow "path_sibling" {}
parallel "p" {
  code "a" {}
  code "b" {
    run = ["echo", stage.a.stdout] # error: same parallel block
  }
}
