# Reviews your branch, uncommitted work included, and changes nothing.

workflow "review" {
  description = "Have several agents review a diff, and merge their findings into one report."
  # Codex reports no cost, so a budget would need a price block.
  max_cost_usd = input.runtime == "codex" ? null : 10
  result       = { summary = stage.merge.output.summary, findings = stage.merge.output.findings }
  present      = data.report

  step "Review" { stages = ["diff", "review"] }
  step "Report" { stages = ["merge", "verdict"] }
}

input "base" {
  description = "The branch or commit that the work grew from. Default: origin's default branch, main or master."
  default     = null

  validation {
    condition     = input.base == null || trimspace(input.base) != ""
    error_message = "Name a branch or a commit, or leave this input out."
  }
}

input "task" {
  description = "What the change is meant to do. The reviewers also see its commit messages."
  default     = "Not stated."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Say what the change is for, or leave this input out."
  }
}

input "strict" {
  description = "Fail the run if there is a blocking finding, as in CI."
  type        = bool
  default     = false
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
  # One reviewer each. None sees another's findings.
  reviewers = {
    correctness = file("review.d/correctness.md")
    security    = file("review.d/security.md")
    tests       = file("review.d/tests.md")
  }
}

data "report" { type = string }

profile "reader" {
  runtime = input.runtime
  model   = input.model
  access  = "read"
}

code "diff" {
  script = file("review.d/diff.sh")
  env    = { BASE = input.base }

  on "empty" {
    when     = self.stdout == ""
    to       = "fail"
    feedback = "There is nothing to review. Name an earlier commit in the input base, such as HEAD~1."
  }
}

agent "review" {
  for_each = local.reviewers
  profile  = "reader"
  prompt   = "${file("review.d/review.md")}\n${each.value}"
  context  = { Purpose = input.task, Change = stage.diff.stdout }
  output = object({
    findings = list(object({ severity = enum("blocking", "minor"), place = string, problem = string, remedy = string }))
  })
}

agent "merge" {
  profile = "reader"
  prompt  = file("review.d/merge.md")
  context = {
    Purpose  = input.task
    Change   = stage.diff.stdout
    Findings = { for name, review in stage.review : name => review.output.findings }
  }
  output = object({
    findings = list(object({ severity = enum("blocking", "minor"), place = string, problem = string, remedy = string }))

    dismissed = list(string)
    summary   = string
  })
  set = { report = templatefile("review.d/report.md", self.output) }
}

gate "verdict" {
  accept   = !input.strict || !contains(stage.merge.output.findings[*].severity, "blocking")
  feedback = data.report
}
