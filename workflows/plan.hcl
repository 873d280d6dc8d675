# An agent plans a task, and changes nothing until you approve. Then your tests check its work.

workflow "plan" {
  description = "Plan a task, ask a person, and carry the plan out."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 5
  max_tokens   = input.runtime == "claude" ? null : 2500000
  present      = stage.implement.text
}

input "task" {
  description = "What to do."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the task."
  }
}

input "check" {
  description = "A shell command that exits 0 when the work is right, such as: make test"

  validation {
    condition     = trimspace(input.check) != ""
    error_message = "Give a command, such as: make test. A blank one would pass any work."
  }
}

input "access" {
  description = "What agents and the check may change. Use full only if this machine has no sandbox or is itself one."
  type        = enum("write", "full")
  default     = "write"
}

input "writable" {
  description = "More folders that they may change, such as: [\"~/.local/share/my-tool\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for folder in input.writable : trimspace(folder) != ""])
    error_message = "One of the folders has a blank name."
  }
}

input "runtime" {
  description = "The agent to use; flow doctor says which are ready."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

agent "plan" {
  runtime = input.runtime
  access  = "read"
  prompt  = "Write a short plan for this task: the files to change, and how to test the change."
  context = { task = input.task }
}

gate "person" {
  ask     = "Carry out this plan?\n\n${stage.plan.text}"
  back_to = "plan"
  max     = 3
}

agent "implement" {
  runtime  = input.runtime
  prompt   = "Carry out this plan. Then say in a few lines what you changed."
  context  = { task = input.task, plan = stage.plan.text, check = input.check }
  access   = input.access
  writable = input.writable
}

gate "tests" {
  run      = ["sh", "-c", input.check]
  back_to  = "implement" # with the failing output, in the same conversation
  max      = 3
  access   = input.access
  writable = input.writable
}
