# One workflow that runs another: best-of, with an attempt by each of three agents.

workflow "best-of-three" {
  description = "Claude Code, Codex and Pi each try one task, and a judge picks a branch."
  result      = stage.contest.result

  # A subflow's own budget does not count. Codex reports no cost, so tokens limit it.
  max_cost_usd = 10 * max(3, length(input.runtimes))
  max_tokens   = 5000000 * max(3, length(input.runtimes))
}

input "task" {
  description = "What to do."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the task."
  }
}

input "check" {
  description = "A shell command that exits 0 once the task is done."

  validation {
    condition     = trimspace(input.check) != ""
    error_message = "Give a command, such as: make test. A blank one would pass any work."
  }
}

input "protect" {
  description = "More files that agents may not touch, and exceptions, such as: [\"vendor\", \"!package.json\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for pattern in input.protect : trimspace(trimprefix(pattern, "!")) != ""])
    error_message = "One of the patterns is blank."
  }
}

input "judge" {
  default = "claude"

  validation {
    condition     = trimspace(input.judge) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "runtimes" {
  type    = list(string)
  default = ["claude", "codex", "pi"]

  validation {
    condition     = alltrue([for runtime in input.runtimes : trimspace(runtime) != ""])
    error_message = "One of the agents has a blank name."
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

subflow "contest" {
  source = "best-of.hcl"
  input = {
    task     = input.task
    check    = input.check
    access   = input.access
    writable = input.writable
    protect  = input.protect
    runtimes = input.runtimes
    runtime  = input.judge
  }
}
