workflow "path_profile" {}
profile "main" {
  runtime  = "claude"
  access   = "read"
  model    = stage.size.stdout # error: A profile can serve a stage
  effort   = self.visit        # error: belongs to no stage
  writable = [run.files]       # error: fixed at launch
}
code "size" { run = ["true"] }
