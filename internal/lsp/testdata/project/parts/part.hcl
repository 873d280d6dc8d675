workflow "part" {
  result = { fixed = stage.fix.ok }
}

input "place" {}

code "fix" {
  run = ["echo", input.place]
}
