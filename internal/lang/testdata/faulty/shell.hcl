workflow "shell" {}
input "x" {}
locals {
  spliced = "echo ${input.x}" # error: Value inserted into shell text
  here    = "${path.workflow}/x.sh" # error: Value inserted into shell text
  bash    = ["/bin/bash", "-eu", "-o", "pipefail", "-c"]
}
code "a" { script = "echo '${input.x}'" }                        # error: Value inserted into shell text
code "b" { run = ["sh", "-c", "echo ${stage.a.stdout}"] }        # error: Value inserted into shell text
code "c" { run = ["sh", "-c", stage.a.stdout] }                  # error: Value inserted into shell text
code "d" { run = ["timeout", "5", "bash", "-lc", "cd ${run.dir}"] } # error: Value inserted into shell text
code "e" { run = concat(local.bash, [format("echo %s", input.x)]) } # error: Value inserted into shell text
code "f" { script = local.spliced }
code "g" { script = "sh ${local.here}" }
code "h" { script = "echo ${env("HOME")}" }                      # error: Value inserted into shell text
code "i" { script = "echo ${HOME}" }                             # error: write $${...} for ${...}
code "j" { script = "echo ${1}" }                                # error: write $${...} for ${...}
code "k" { script = "${input.x} --fast" }                        # error: Value inserted into shell text
code "m" { run = [input.x, "-c", "echo ${input.x}"] }            # error: Value inserted into shell text
code "n" { run = flatten([local.bash, "echo ${input.x}"]) }      # error: Value inserted into shell text
code "o" { run = ["sh", "-c", " "] }                             # error: command is empty
code "p" { run = [indent(-1, "a\nb")] }                          # error: an argument is out of range
agent "l" {
  runtime = "command"
  access  = "full"
  prompt  = "x"
  options { run = ["sh", "-c", "agent ${input.x}"] }             # error: Value inserted into shell text
}
