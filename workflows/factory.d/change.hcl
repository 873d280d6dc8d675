# One commit: an agent works in a conversation of its own until the check passes.

workflow "change" {
  result  = merge(stage.implement.output, { changed = stage.staged.stdout != "" })
  finally = "leave"

  resume_check {
    run           = data.checking ? ["sh", "${path.workflow}/tree.sh", "restage"] : ["true"]
    error_message = "Git cannot stage the work."
  }
}

input "task" {}
input "branch" {}
input "spec" {}
input "plan" {}
input "check" {}
input "runtime" {}
input "model" { default = null }

# Whether all the work is staged, so that whatever else changes is the check's doing.
data "checking" {
  type    = bool
  default = false
}

code "start" {
  run = ["git", "rev-parse", "HEAD"]
}

agent "implement" {
  runtime = input.runtime
  model   = input.model
  access  = "write"
  prompt  = file("implement.md")
  context = {
    Spec            = input.spec
    "All tasks"     = input.plan
    "Your task"     = input.task
    "Check command" = input.check
  }
  output = object({ status = enum("done", "unnecessary", "blocked"), subject = string, summary = string })

  on "blocked" {
    when     = self.output.status == "blocked"
    to       = "fail"
    feedback = self.output.summary
  }
}

code "staged" {
  description = "Stage the work"
  run         = ["sh", "${path.workflow}/tree.sh", "stage", input.branch, trimspace(stage.start.stdout)]
  set         = { checking = self.stdout != "" }

  on "unnecessary" {
    when = self.stdout == "" && stage.implement.output.status == "unnecessary"
    to   = "end"
  }
  on "unchanged" {
    when     = self.stdout == ""
    to       = "implement"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

gate "check" {
  run     = ["sh", "-c", input.check]
  back_to = "retry"
  max     = 3
  next    = "tidy"
}

code "retry" {
  description = "Clear away what the failed check has left"
  run         = ["sh", "${path.workflow}/tree.sh", "tidy"]
  set         = { checking = false }
  next        = "implement"
}

code "tidy" {
  description = "Clear away what the check has left"
  run         = ["sh", "${path.workflow}/tree.sh", "tidy"]
  set         = { checking = false }
}

code "commit" {
  script        = "git diff --cached --quiet || git commit --quiet --cleanup=whitespace --file -"
  stdin         = "${stage.implement.output.subject}\n\n${stage.implement.output.summary}"
  allow_failure = true

  on "refused" {
    when     = !self.ok
    to       = "implement"
    max      = 2
    feedback = "Git refused the commit. If a hook objects to your change or its subject, mend that.\n\n${self.error}"
  }
}

code "leave" {
  description = "Tidy up, if it has ended at the check"
  run         = data.checking ? ["sh", "${path.workflow}/tree.sh", "tidy"] : ["true"]
}
