# An agent does a task, and your tests send the work back until they pass.

workflow "fix" {
  description  = "Do a task, and prove it with the tests."
  max_cost_usd = 5
  present      = stage.implement.text
}

input "task" {
  description = "What to do."
}

input "check" {
  description = "A shell command that exits 0 when the work is right, such as: make test"
}

input "runtime" {
  description = "The agent to use; flow doctor says which are ready."
  default     = "claude"
}

agent "implement" {
  runtime = input.runtime
  access  = "write"
  prompt  = "Do this task, with a test that shows it is done. Then say in a few lines what you changed."
  context = { task = input.task, check = input.check }
}

gate "tests" {
  run     = ["sh", "-c", input.check]
  back_to = "implement" # with the failing output, in the same conversation
  max     = 3
}
