# Several agents try one task at once. Your checkout is not touched: the result is a branch.

workflow "best-of" {
  description = "Try a task several times, each in its own worktree, and have a judge pick a branch."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 10 * length(local.runtimes)
  max_tokens   = local.only_claude ? null : 5000000 * length(local.runtimes)

  result = {
    branch = stage.attempts[data.winner].result.branch
    reason = try(stage.judge.output.reason, "It is the only attempt that passed the check.")
    failed = [for i, attempt in stage.attempts : local.runtimes[i] if !attempt.ok]
  }
  present = <<-TEXT
    ${try(stage.judge.output.reason, "Only one attempt passed the check.")}

    Take the winner, by ${local.runtimes[data.winner]}: git merge ${stage.attempts[data.winner].result.branch}
  TEXT

  step "Try" { stages = ["protected", "attempts"] }
  step "Judge" { stages = ["judge", "named"] }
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

input "setup" {
  description = "A shell command that prepares a fresh checkout for the check, such as: npm ci"
  default     = "true"

  validation {
    condition     = trimspace(input.setup) != ""
    error_message = "Give a command, or leave this input out."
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

input "attempts" {
  description = "How many attempts the runtime makes."
  type        = number
  default     = 3

  validation {
    condition     = contains(range(2, 9), input.attempts)
    error_message = "Ask for 2 to 8 attempts."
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
  description = "The coding agent that tries and judges; flow doctor says which are ready."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "runtimes" {
  description = "Agents that make one attempt each instead, such as: [\"claude\", \"pi\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for runtime in input.runtimes : trimspace(runtime) != ""])
    error_message = "One of the agents has a blank name."
  }
}

input "model" {
  description = "The model for the agent that the input runtime names. Default: the agent's own setting."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

locals {
  runtimes    = coalescelist(input.runtimes, [for _ in range(input.attempts) : input.runtime])
  only_claude = alltrue([for runtime in concat(local.runtimes, [input.runtime]) : runtime == "claude"])
}

# Indexes of attempts.
data "passed" { type = list(number) }
data "winner" { type = number }

subflow "protected" {
  source = "best-of.d/protected.hcl"
  input  = { check = input.check, protect = input.protect }
}

subflow "attempts" {
  for_each      = local.runtimes
  max_parallel  = 8
  source        = "best-of.d/attempt.hcl"
  allow_failure = true
  input = {
    runtime   = each.value
    model     = each.value == input.runtime ? input.model : null
    task      = input.task
    check     = input.check
    access    = input.access
    writable  = input.writable
    setup     = input.setup
    protected = stage.protected.result
  }
  set = {
    passed = [for i, attempt in self : i if attempt.ok]
    winner = try([for i, attempt in self : i if attempt.ok][0], null)
  }

  on "all_failed" {
    when     = length(data.passed) == 0
    to       = "fail"
    feedback = join("\n", [for attempt in self : attempt.error])
  }
  on "walkover" {
    when = length(data.passed) == 1
    to   = "end"
  }
}

# The judge is not told which agent wrote what.
agent "judge" {
  runtime = input.runtime
  model   = input.model
  access  = "read"
  prompt  = file("best-of.d/judge.md")
  context = {
    Task     = input.task
    Attempts = join("\n", [for i in data.passed : "## Attempt ${i}\n\n${stage.attempts[i].result.diff}"])
  }
  output = object({ reason = string, winner = number })
  set    = { winner = self.output.winner }
}

gate "named" {
  accept   = contains(data.passed, data.winner)
  feedback = "The winner must be one of: ${join(", ", data.passed)}."
  back_to  = "judge"
  max      = 1
}
