workflow "best-of-three" {
  description = "Three agents try one task, each in its own worktree, and a judge picks a branch."
  result = {
    branch = data.passed[stage.judge.output.winner].branch
    reason = stage.judge.output.reason
    failed = [for runtime, attempt in stage.attempts : runtime if !attempt.ok]
  }
}

input "task" { description = "What to do." }
input "check" { description = "A shell command that exits 0 once the task is done." }
input "runtimes" {
  type    = list(string)
  default = ["claude", "codex", "pi"]
}
input "judge" { default = "claude" }

data "passed" {
  type    = map(object({ branch = string, diff = string }))
  default = {}
}

subflow "attempts" {
  for_each      = toset(input.runtimes)
  source        = "attempt.hcl"
  input         = { runtime = each.key, task = input.task, check = input.check }
  allow_failure = true
  set           = { passed = { for runtime, attempt in self : runtime => attempt.result if attempt.ok } }

  on "all_failed" {
    when     = length(data.passed) == 0
    to       = "fail"
    feedback = join("\n", [for attempt in self : attempt.error])
  }
}

agent "judge" {
  runtime = input.judge
  access  = "read"
  prompt  = "Judge these attempts at the task. The winner is one of: ${join(", ", keys(data.passed))}."
  context = { Task = input.task, Attempts = { for runtime, attempt in data.passed : runtime => attempt.diff } }
  output  = object({ winner = string, reason = string })
}

gate "named" {
  accept   = contains(keys(data.passed), stage.judge.output.winner)
  feedback = "The winner must be one of: ${join(", ", keys(data.passed))}."
  back_to  = "judge"
  max      = 1
}
