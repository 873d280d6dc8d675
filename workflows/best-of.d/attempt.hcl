workflow "attempt" {
  description = "One agent does a task on a branch of its own, until a check passes."
  result      = { branch = stage.tree.branch, diff = substr(stage.diff.stdout, 0, 100000) }
  finally     = "leave"

  resume_check {
    run           = data.checking ? ["sh", "${path.workflow}/tree.sh", "restage"] : ["true"]
    error_message = "Git cannot stage the work."
  }
}

input "task" {}
input "check" {}
input "setup" {}
input "runtime" {}
input "model" { default = null }

# Whether all the work is staged, so that whatever else changes is the check's doing.
data "checking" {
  type    = bool
  default = false
}

worktree "tree" {}

code "setup" {
  run = ["sh", "${path.workflow}/tree.sh", "setup", input.setup]
}

code "baseline" {
  description   = "See that the check runs, and what it leaves behind"
  run           = ["sh", "${path.workflow}/tree.sh", "try", input.check]
  allow_failure = true

  on "cannot_run" {
    when     = contains([126, 127], self.exit_code)
    to       = "fail"
    feedback = "The shell cannot run the check; start again with another check or setup.\n${self.error}"
  }
}

code "author" {
  description = "See that Git can commit"
  run         = ["git", "var", "GIT_AUTHOR_IDENT"]
}

agent "work" {
  runtime = input.runtime
  model   = input.model
  access  = "write"
  prompt  = file("work.md")
  context = { Task = input.task, "Check command" = input.check }
  output  = object({ subject = string, summary = string })

  # The other agents' work is ready, so a usage limit ends this attempt and is not waited out.
  retry { wait_up_to = "1m" }
}

code "staged" {
  run = ["sh", "${path.workflow}/tree.sh", "stage", stage.tree.branch, stage.tree.base]

  on "unchanged" {
    when     = self.stdout == ""
    to       = "work"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

# Before the check, since a hook may change the files. A correction replaces this commit.
code "commit" {
  script        = "git diff --cached --quiet || git commit --quiet --cleanup=whitespace --file -"
  stdin         = "${stage.work.output.subject}\n\n${stage.work.output.summary}"
  allow_failure = true

  on "refused" {
    when     = !self.ok
    to       = "work"
    max      = 2
    feedback = "Git refused the commit. If a hook objects to your change or its subject, mend that.\n\n${self.error}"
  }
}

code "restaged" {
  description = "Stage what a hook has changed"
  run         = ["sh", "${path.workflow}/tree.sh", "restage"]
  set         = { checking = true }
}

gate "check" {
  run     = ["sh", "-c", input.check]
  back_to = "retry"
  max     = 2
  next    = "diff"
}

code "retry" {
  description = "Clear away what the failed check has left"
  run         = ["sh", "${path.workflow}/tree.sh", "tidy"]
  set         = { checking = false }
  next        = "work"
}

code "diff" {
  run = ["git", "diff", "--no-color", "--no-ext-diff", "--stat=120", "--patch", stage.tree.base, "HEAD"]
}

code "leave" {
  description = "Tidy up, if it has ended at the check"
  run         = data.checking ? ["sh", "${path.workflow}/tree.sh", "tidy"] : ["true"]
}
