workflow "attempt" {
  description = "One agent does a task on a branch of its own, until a check passes."
  result      = { branch = stage.tree.branch, diff = substr(stage.staged.stdout, 0, 100000) }
}

input "task" {}
input "check" {}
input "setup" {}
input "runtime" {}
input "model" { default = null }

worktree "tree" {}

code "setup" {
  run = ["sh", "-c", input.setup]
}

code "litter" {
  description = "Note what setup leaves behind, so that it is never committed"
  script      = <<-SH
    git var GIT_AUTHOR_IDENT >/dev/null
    git reset --quiet --hard
    cd "$(git rev-parse --show-toplevel)"
    git ls-files -z --others --exclude-standard --directory --no-empty-directory >"$(git rev-parse --git-path litter)"
  SH
}

agent "work" {
  runtime = input.runtime
  model   = input.model
  access  = "write"
  prompt  = file("work.md")
  context = { Task = input.task, "Check command" = input.check }
}

code "staged" {
  env    = { BASE = stage.tree.base }
  script = <<-SH
    cd "$(git rev-parse --show-toplevel)"
    git add --all
    litter=$(git rev-parse --git-path litter)
    if [ -s "$litter" ]; then
      git --literal-pathspecs reset --quiet "$BASE" --pathspec-file-nul --pathspec-from-file="$litter"
    fi
    git diff --cached --no-color --no-ext-diff --stat=120 --patch "$BASE"
  SH

  on "unchanged" {
    when     = self.stdout == ""
    to       = "work"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

gate "check" {
  run     = ["sh", "-c", input.check]
  back_to = "work"
  max     = 2
}

code "commit" {
  script = "git diff --cached --quiet || git commit --quiet --cleanup=whitespace --file -"
  stdin  = "${substr(split("\n", trimspace(input.task))[0], 0, 72)}\n\n${stage.work.text}"
}
