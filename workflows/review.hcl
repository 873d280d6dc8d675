# Reviews your branch, uncommitted work included, and changes nothing.

workflow "review" {
  description = "Have several agents review a diff, and merge their findings into one report."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 10
  max_tokens   = input.runtime == "claude" ? null : 5000000
  result       = { summary = stage.merge.output.summary, findings = stage.merge.output.findings }
  present      = data.report
  finally      = "verdict"

  step "Review" { stages = ["start", "commits", "untracked", "diff", "review"] }
  step "Report" { stages = ["merge"] }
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

data "change" { type = string }
data "report" { type = string }

data "blocked" {
  type    = bool
  default = false
}

profile "reader" {
  runtime = input.runtime
  model   = input.model
  access  = "read"
}

code "start" {
  description = "Find where the work began"
  script      = file("review.d/start.sh")
  env         = { BASE = input.base }
}

code "commits" {
  run = [
    "git", "log", "--reverse", "--max-count=100", "--format=commit %h%n%w(0,4,4)%B",
    "${chomp(stage.start.stdout)}..HEAD",
  ]
}

# Only by name, since what was never added to Git may be a build's output or a private setting.
code "untracked" {
  run = [
    "git", "ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory", "--full-name", ":/",
  ]
}

code "diff" {
  # To look inside a nested repository, Git would run what its settings name, and an agent may have written those.
  run = [
    "git", "diff", "--no-color", "--no-ext-diff", "--submodule=short", "--ignore-submodules=dirty",
    chomp(stage.start.stdout), "--",
  ]
  set = {
    change = join("\n", compact([
      stage.commits.stdout,
      cutdiff(self.stdout, 200000),
      stage.untracked.stdout == "" ? "" : "Not yet in Git; read those that are part of the work:",
      substr(stage.untracked.stdout, 0, 20000),
    ]))
  }

  on "empty" {
    when     = self.stdout == "" && stage.untracked.stdout == ""
    to       = "fail"
    feedback = "There is nothing to review. Name an earlier commit in the input base, such as HEAD~1."
  }
}

agent "review" {
  for_each = local.reviewers
  profile  = "reader"
  prompt   = "${file("review.d/review.md")}\n${each.value}"
  context  = { Purpose = input.task, Change = data.change }
  output = object({
    findings = list(object({ severity = enum("blocking", "minor"), place = string, problem = string, remedy = string }))
  })
}

agent "merge" {
  profile = "reader"
  prompt  = file("review.d/merge.md")
  context = {
    Purpose  = input.task
    Change   = data.change
    Findings = { for name, review in stage.review : name => review.output.findings }
  }
  output = object({
    findings = list(object({ severity = enum("blocking", "minor"), place = string, problem = string, remedy = string }))

    dismissed = list(string)
    summary   = string
  })
  set = {
    report  = templatefile("review.d/report.md", self.output)
    blocked = input.strict && contains(self.output.findings[*].severity, "blocking")
  }
}

# This comes after the result, so the report is printed even though the run fails.
code "verdict" {
  script = <<-SH
    if [ "$BLOCKED" = true ]; then
      echo "The review has a blocking finding." >&2
      exit 1
    fi
  SH
  env    = { BLOCKED = data.blocked }
}
