workflow "fix" {
  description  = "Fix a bug, prove it with the tests, and have a second agent review it."
  max_cost_usd = 5
  result       = { summary = stage.implement.output.summary }
  present      = stage.implement.output.summary

  step "Fix" { stages = ["before", "implement", "change", "changed", "tests"] }
  step "Review" { stages = ["review", "approved"] }
}

input "task" {
  description = "The bug: what happens, and what should."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the bug."
  }
}

input "check" {
  description = "The shell command that runs the project's tests."
  default     = "go test ./..."
}

input "runtime" {
  description = "The coding agent."
  default     = "claude"
}

locals {
  # Prints the id of a Git tree that holds the directory as it is, new files
  # too. It works on a copy of the index, so nothing is staged.
  snapshot = <<-SH
    index=$(git rev-parse --git-path index)
    export GIT_INDEX_FILE="$FLOW_RUN_FILES/index"
    if [ -f "$index" ]; then cp -p "$index" "$GIT_INDEX_FILE"; fi
    git add --all
    git write-tree
  SH
}

code "before" {
  description = "Note what the work looks like now"
  script      = local.snapshot
}

agent "implement" {
  runtime = input.runtime
  access  = "write"
  prompt  = <<-TEXT
    Fix the bug below. First add a test that fails because of it, then make the
    smallest change that mends its cause. Do not weaken other tests, and do not commit.
    If the bug does not exist or cannot be fixed here, say why and set possible to false.
  TEXT
  context = { bug = input.task, test_command = input.check }
  output  = object({ summary = string, possible = bool })

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

code "change" {
  env    = { BEFORE = trimspace(stage.before.stdout) }
  script = <<-SH
    after=$(${local.snapshot})
    git diff --no-color --no-ext-diff "$BEFORE" "$after"
  SH
}

gate "changed" {
  accept   = stage.change.stdout != ""
  feedback = "No file has changed, so the bug is still there."
  back_to  = "implement"
  max      = 1
}

gate "tests" {
  run     = ["sh", "-c", input.check]
  back_to = "implement"
  max     = 3
}

agent "review" {
  runtime = input.runtime
  access  = "read"
  fresh   = true
  prompt  = <<-TEXT
    Review this change against the bug. The tests pass. Ask for a revision only if the
    cause is not mended, no test would catch the bug again, or something else breaks.
    Give each finding with its file and what to do about it.
  TEXT
  context = { bug = input.task, summary = stage.implement.output.summary, diff = stage.change.stdout }
  output  = object({ findings = list(string), verdict = enum("approve", "revise") })
}

gate "approved" {
  accept   = stage.review.output.verdict == "approve"
  feedback = join("\n", concat(["The review asks for a revision."], stage.review.output.findings))
  back_to  = "implement"
  max      = 2
}
