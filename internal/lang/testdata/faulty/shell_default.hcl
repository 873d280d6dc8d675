workflow "shell" {}
code "a" { script = "echo ${NAME:-world}" } # error: write $${...} for ${...}
