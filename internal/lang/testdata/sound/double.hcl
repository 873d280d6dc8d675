workflow "double" {
  result = { twice = input.n * 2 }
}
input "n" { type = number }
input "label" { default = "" }
code "a" {}
