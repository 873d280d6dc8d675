workflow "locals" {}
locals {
  a = local.b # error: a -> b -> a
  b = local.a
}
code "a" { run = [local.a] }
