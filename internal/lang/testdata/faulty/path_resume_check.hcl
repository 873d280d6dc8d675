workflow "path_resume_check" {
  resume_check {
    condition     = stage.a.ok # error: can be resumed before
    error_message = "No."
  }
}
code "a" {}
