workflow "attempt" {
  description = "One agent does a task on a branch of its own, until a check passes."
  result      = { branch = stage.tree.branch, diff = stage.commit.stdout }
}

input "task" { description = "What to do." }
input "check" { description = "A shell command that exits 0 once the task is done." }
input "runtime" { default = "claude" }

worktree "tree" {}

agent "work" {
  runtime = input.runtime
  access  = "write"
  prompt  = "Do the task, and leave your changes uncommitted. You are ${input.runtime}."
  context = { Task = input.task }
}

gate "check" {
  stdin   = input.check
  run     = ["sh"]
  back_to = "work"
  max     = 2
}

code "commit" {
  env    = { TASK = input.task, BASE = stage.tree.base }
  script = <<-EOT
    git add --all
    git diff --cached --quiet || git commit --quiet --message "$TASK"
    git diff "$BASE" HEAD
  EOT
}
