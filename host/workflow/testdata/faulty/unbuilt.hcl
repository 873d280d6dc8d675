workflow "unbuilt" {}
code "a" {
  for_each = []  # error: does not support for_each
  with     = []  # error: does not support with
}
parallel "p" {}  # error: does not support parallel
service "s" {}   # error: does not support service
subflow "f" {}   # error: does not support subflow
worktree "w" {}  # error: does not support worktree
