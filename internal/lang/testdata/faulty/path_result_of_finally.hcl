workflow "path_result_of_finally" {
  finally = "tidy"
  result  = stage.tidy.ok # error: before the finally stage runs
}
code "a" {}
code "tidy" {}
