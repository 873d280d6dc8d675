# An agent does a task. Your tests, and then a second agent, send the work back until it is right.

workflow "review" {
  description  = "Do a task, prove it with the tests, and have it reviewed."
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

code "changes" {
  script = "git status --short --untracked-files=all; git diff HEAD"
}

agent "review" {
  runtime = input.runtime
  access  = "read"
  fresh   = true
  prompt  = "Review these changes, and read any new files. List only what must change before they are merged."
  context = { task = input.task, changes = stage.changes.stdout }
  output  = object({ findings = list(string) })
}

gate "approved" {
  accept   = stage.review.output.findings == []
  feedback = join("\n", stage.review.output.findings)
  back_to  = "implement"
  max      = 2
}
