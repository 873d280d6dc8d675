workflow "path_outer" {}
parallel "p" {
  code "b" {
    run = ["echo", stage.p.error] # error: has a result only once
  }
}
