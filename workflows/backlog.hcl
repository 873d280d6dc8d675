# Takes many issues through the factory, a few at a time, and asks nobody.

workflow "backlog" {
  description = "Take the issues with a label, or a list of them, to a pull request each."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 100
  max_tokens   = input.runtime == "claude" ? null : 50000000
  finally      = "verdict"

  result = data.rows
  present = data.rows == [] ? "No open issue has the label ${input.label}." : templatefile("backlog.d/table.txt", {
    rows     = data.rows
    cost_usd = run.unpriced_calls == 0 ? run.cost_usd : null
  })
}

input "label" {
  description = "Take the open issues with this label, the oldest first."
  default     = null

  validation {
    condition     = input.issues == [] ? try(trimspace(input.label), "") != "" : input.label == null
    error_message = "Give either a label, or the numbers of some issues in the input issues."
  }
}

input "issues" {
  description = "Take these issues instead, such as: [12, 15]"
  type        = list(number)
  default     = []

  validation {
    condition     = alltrue([for number in input.issues : number >= 1 && number == floor(number)])
    error_message = "Give the issues' numbers, such as: [12, 15]"
  }
}

input "check" {
  description = "The shell command that checks the repository, such as: make lint test"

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

input "copy" {
  description = "Ignored files that the check needs from your checkout, such as: [\".env\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for file in input.copy : trimspace(file) != ""])
    error_message = "One of the files has a blank name."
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

input "limit" {
  description = "The most issues to work on. The others are left for the next run."
  type        = number
  default     = 10

  validation {
    condition     = input.limit >= 1
    error_message = "Give 1 or more."
  }
}

input "parallel" {
  description = "How many to work on at a time. Give 1 if two runs of the check would get in each other's way."
  type        = number
  default     = 2
}

input "follow" {
  description = "Then follow each pull request with pull-request.hcl until it is green."
  type        = bool
  default     = false
}

input "remote" {
  description = "The Git remote of the issues' repository."
  default     = "origin"

  validation {
    condition     = trimspace(input.remote) != ""
    error_message = "Name a remote, or leave this input out."
  }
}

input "base" {
  description = "The pull request's target. Default: the current branch, or without one the remote's default."
  default     = null

  validation {
    condition     = input.base == null || trimspace(input.base) != ""
    error_message = "Name a branch, or leave this input out."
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
  github = file("pull-request.d/github.sh")
}

# Why an issue is not worked on, by its number.
data "skipped" {
  type    = map(string)
  default = {}
}

data "rows" {
  type    = list(object({ issue = number, title = string, outcome = string, cost_usd = optional(number), detail = string }))
  default = []
}

wait "repository" {
  description = "Find the repository, and check that you can push to it"
  script      = "${local.github}${file("pull-request.d/repository.sh")}"
  env         = { REMOTE = input.remote }
  every       = "1m"
  timeout     = "2h"
}

wait "list" {
  description = "List the issues, and the pull requests that close any"
  script      = "${local.github}${file("backlog.d/list.sh")}"
  every       = "1m"
  timeout     = "2h"
  env = {
    REPOSITORY = trimspace(stage.repository.stdout)
    LABEL      = input.label
    NUMBERS    = join(" ", distinct(input.issues))
  }
  output = object({
    issues = list(object({ number = number, title = string, url = string, open = bool }))
    pulls  = list(object({ url = string, closes = string }))
  })
  set = {
    skipped = {
      for issue in self.output.issues :
      issue.number => try(self.output.pulls[index(self.output.pulls[*].closes, issue.url)].url, "It is closed.")
      if !issue.open || contains(self.output.pulls[*].closes, issue.url)
    }
  }
}

# allow_failure does not cover a usage limit or a spent budget. Those pause or stop the run, and a resume goes on.
subflow "issue" {
  for_each = {
    for i, issue in [for issue in stage.list.output.issues : issue if !can(data.skipped[issue.number])] :
    issue.number => issue.url if i < input.limit
  }
  max_parallel  = input.parallel
  allow_failure = true
  source        = "factory.hcl"
  input = {
    issue        = each.value
    approve_spec = false
    push         = true
    follow       = input.follow
    check        = input.check
    setup        = input.setup
    copy         = input.copy
    protect      = input.protect
    remote       = input.remote
    base         = input.base
    access       = input.access
    writable     = input.writable
    runtime      = input.runtime
    model        = input.model
  }
  set = {
    rows = [
      for issue in stage.list.output.issues : merge({ issue = issue.number, title = issue.title }, try(
        { outcome = "skipped", cost_usd = 0, detail = data.skipped[issue.number] },
        { outcome = "opened", cost_usd = self[issue.number].cost_usd, detail = self[issue.number].result.pull_request },
        { outcome = "failed", cost_usd = self[issue.number].cost_usd, detail = self[issue.number].error },
        { outcome = "left", cost_usd = 0, detail = "It is beyond the limit of ${input.limit}." },
      ))
    ]
  }
}

# As the finally stage, it fails the run and still lets the table be printed.
code "verdict" {
  script = <<-SH
    if [ -n "$FAILED" ]; then
      echo "These issues failed: $FAILED. A new run takes them up again." >&2
      exit 1
    fi
  SH
  env    = { FAILED = join(", ", [for row in data.rows : "#${row.issue}" if row.outcome == "failed"]) }
}
