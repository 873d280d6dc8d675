# One commit: an agent works in a conversation of its own until the check passes.

workflow "change" {
  result = merge(stage.implement.output, { changed = stage.staged.stdout != "" })
}

input "task" {}
input "branch" {}
input "spec" {}
input "plan" {}
input "check" {}
input "runtime" {}
input "model" { default = null }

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
  run     = ["sh", "${path.workflow}/tree.sh", "check", input.check]
  back_to = "implement"
  max     = 3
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
