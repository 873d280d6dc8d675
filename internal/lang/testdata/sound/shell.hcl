# Shell text that holds nothing but what its author wrote.
workflow "shell" {}
input "check" { default = "true" }
input "mode" { default = "fast" }
locals {
  flags    = "-${lower("V")}"
  commands = { fast = "make quick", slow = "make all" }
  mixed    = { safe = "true", other = input.check }
}
code "a" { run = ["sh", "-c", input.check] }
code "b" { script = input.check }
code "c" { script = "go test ${local.flags} $${PKG:-./...} $HOME $(pwd)" }
code "d" { script = "go test %{if input.mode == "fast"}-short%{endif}" }
code "e" { script = local.commands[input.mode] }
code "f" { run = ["sh", "-c", "echo \"$1\"", "sh", stage.a.stdout] }
code "g" { run = ["sh", "script.sh", "-c", stage.a.stdout] }
code "h" { run = ["grep", "-c", stage.a.stdout] }
code "i" { script = file("${path.workflow}/shell.hcl") }
code "j" { script = "${local.mixed.safe}; true" }
