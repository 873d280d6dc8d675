# Mends a bug in your checkout, test first, and leaves the change uncommitted.

workflow "fix" {
  description = "Reproduce a bug with a failing test, mend it, and have a second agent review it."
  # Codex reports no cost, so a budget would need a price block.
  max_cost_usd = input.runtime == "codex" ? null : 5
  result       = { summary = stage.implement.output.summary }
  present      = stage.implement.output.summary

  step "Reproduce" { stages = ["baseline", "before", "reproduce", "red", "reproduced"] }
  step "Mend" { stages = ["implement", "change", "tests"] }
  step "Review" { stages = ["review", "approved"] }
}

input "task" {
  description = "The bug, or the missing behaviour: what happens, and what should."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the bug."
  }
}

input "check" {
  description = "The shell command that runs the project's tests, such as: make test"

  validation {
    condition     = trimspace(input.check) != ""
    error_message = "Give a command, such as: make test. A blank one would pass any work."
  }
}

input "runtime" {
  description = "The coding agent; flow doctor says which are ready."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "model" {
  description = "Its model. Default: the agent's own setting."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

locals {
  changes = file("fix.d/changes.sh")
}

# The check's output while the bug was there.
data "failure" { type = string }

profile "agent" {
  runtime = input.runtime
  model   = input.model
  access  = "write"
}

code "baseline" {
  description   = "Run the tests before any change"
  run           = ["sh", "-c", input.check]
  allow_failure = true

  on "cannot_run" {
    when     = contains([126, 127], self.exit_code)
    to       = "fail"
    feedback = "The shell cannot run the check; start again with another in the input check.\n${self.error}"
  }
}

code "before" {
  description = "Note what the work looks like now"
  script      = local.changes
  env         = { SAVE = "before" }

  on "failing_already" {
    when = !stage.baseline.ok
    to   = "reproduced"
  }
}

agent "reproduce" {
  profile      = "agent"
  conversation = "work"
  prompt       = file("fix.d/reproduce.md")
  context      = { Bug = input.task, "Test command" = input.check }
  output       = object({ summary = string, possible = bool })

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

code "red" {
  description   = "See the new test fail"
  run           = ["sh", "-c", input.check]
  allow_failure = true

  on "passes" {
    when     = self.ok
    to       = "reproduce"
    max      = 2
    feedback = "The test command passes, so no test that it runs shows the bug. If you have mended the bug, undo that."
  }
}

code "reproduced" {
  description = "Note the test"
  script      = local.changes
  env         = { SAVE = "reproduced", SINCE = "before" }
  set         = { failure = try(stage.red.error, stage.baseline.error) }
}

agent "implement" {
  profile      = "agent"
  conversation = "work"
  prompt       = file("fix.d/mend.md")
  context      = { Bug = input.task, "Test command" = input.check, Failure = data.failure }
  output       = object({ summary = string, possible = bool })

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

code "change" {
  script = local.changes
  env    = { SAVE = "mended", SINCE = "reproduced" }

  on "none" {
    when     = self.stdout == ""
    to       = "implement"
    max      = 1
    feedback = "No file has changed, so the bug is still there."
  }
}

gate "tests" {
  run     = ["sh", "-c", input.check]
  back_to = "implement"
  max     = 3
}

agent "review" {
  profile = "agent"
  access  = "read"
  fresh   = true
  prompt  = file("fix.d/review.md")
  context = {
    Bug           = input.task
    "Test diff"   = stage.reproduced.stdout
    "Its failure" = data.failure
    "Fix diff"    = stage.change.stdout
    Summary       = stage.implement.output.summary
  }
  output = object({ findings = list(string), verdict = enum("approve", "revise") })
}

gate "approved" {
  accept   = stage.review.output.verdict == "approve"
  feedback = join("\n", concat(["The review asks for a revision."], stage.review.output.findings))
  back_to  = "implement"
  max      = 2
}
