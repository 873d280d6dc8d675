# Pushes one commit, never by force. The result is false if somebody else has moved the branch.

workflow "push" {
  result = stage.push.output
}

input "remote" {}
input "branch" {}
input "commit" {}
input "access" {}
input "writable" { type = list(string) }

# Where the remote's branch is expected to be. It is empty for a new one.
input "from" { default = "" }

locals {
  env = { REMOTE = input.remote, BRANCH = input.branch, COMMIT = input.commit, FROM = input.from }
}

code "git_dir" {
  description = "Find the worktree's Git directory, where hook managers such as pre-commit lock the index"
  run         = ["git", "rev-parse", "--absolute-git-dir"]
}

# The push itself needs your credentials, so it runs outside the sandbox and without hooks.
# flow puts back the files in the Git directory through which the hook could make the push run a program.
code "hook" {
  description     = "Run the repository's pre-push hook"
  script          = file("pre-push.sh")
  env             = local.env
  access          = input.access
  writable        = concat(input.writable, [chomp(stage.git_dir.stdout)])
  discard_changes = true
}

code "push" {
  script  = file("push.sh")
  env     = local.env
  output  = bool
  timeout = "10m"
}
