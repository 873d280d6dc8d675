workflow "greet" {
  result = trimspace(stage.greet.stdout)
}

input "name" {}

code "greet" {
  run = ["echo", "Hello,", input.name]
}

gate "polite" {
  accept = startswith(stage.greet.stdout, "Hello")
}
