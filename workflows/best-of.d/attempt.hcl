workflow "attempt" {
  description = "One agent does a task on a branch of its own, until a check passes."
  # The judge reads several of these, so each is shorter than a reviewer's.
  result = { branch = stage.tree.branch, diff = cutdiff(stage.diff.stdout, 100000) }
}

input "task" {}
input "check" {}
input "setup" {}
input "protected" { type = object({ always = list(string), existing = list(string) }) }
input "access" {}
input "writable" { type = list(string) }
input "runtime" {}
input "model" { default = null }

# A digest of the work that has passed the check.
data "checked" { type = string }

worktree "tree" {}

code "setup" {
  run            = ["sh", "-c", input.setup]
  ignore_changes = true
  access         = input.access
  writable       = input.writable
}

code "baseline" {
  description    = "Try the check, and note which files it leaves behind"
  run            = ["sh", "-c", input.check]
  ignore_changes = true
  allow_failure  = true
  access         = input.access
  writable       = input.writable

  on "denied" {
    when     = self.denied != ""
    to       = "fail"
    feedback = "The sandbox does not let the check write ${self.denied}. Add it or its folder to the input writable, and rerun."
  }
  on "cannot_run" {
    when     = contains([126, 127], self.exit_code)
    to       = "fail"
    feedback = "The shell cannot run the check; start again with another check or setup.\n${self.error}"
  }
}

agent "work" {
  runtime          = input.runtime
  model            = input.model
  prompt           = file("work.md")
  context          = { Task = input.task, "Check command" = input.check }
  protect          = input.protected.always
  protect_existing = input.protected.existing
  output           = object({ subject = string, summary = string })
  access           = input.access
  writable         = input.writable

  # The other agents' work is ready, so a usage limit ends this attempt and is not waited out.
  retry { wait_up_to = "1m" }

  on "unchanged" {
    when     = self.all_changes.files == []
    to       = "work"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

gate "check" {
  run             = ["sh", "-c", input.check]
  discard_changes = true
  back_to         = "work"
  max             = 2
  set             = { checked = sha256(run.changes.diff) }
  access          = input.access
  writable        = input.writable
}

commit "commit" {
  message  = "${stage.work.output.subject}\n\n${stage.work.output.summary}"
  back_to  = "work"
  max      = 2
  access   = input.access
  writable = input.writable
}

gate "committed" {
  description     = "Run the check again if a hook has changed the files"
  run             = sha256(run.changes.diff) == data.checked ? ["true"] : ["sh", "-c", input.check]
  discard_changes = true
  back_to         = "work"
  max             = 2
  access          = input.access
  writable        = input.writable
}

code "diff" {
  run = ["git", "diff", "--no-color", "--no-ext-diff", stage.tree.base, stage.commit.commit]
}
