# One workflow that runs another: best-of, with an attempt by each of three agents.

workflow "best-of-three" {
  description = "Claude Code, Codex and Pi each try one task, and a judge picks a branch."
  result      = stage.contest.result
}

input "task" { description = "What to do." }
input "check" { description = "A shell command that exits 0 once the task is done." }
input "judge" { default = "claude" }

input "runtimes" {
  type    = list(string)
  default = ["claude", "codex", "pi"]
}

subflow "contest" {
  source = "best-of.hcl"
  input  = { task = input.task, check = input.check, runtimes = input.runtimes, runtime = input.judge }
}
