workflow "path_service" {}
service "web" {
  run = ["serve", stage.build.stdout] # error: starts for "build"
}
code "build" { with = ["web"] }
