# One commit: an agent works in a conversation of its own until the check passes.

workflow "change" {
  result = merge(stage.implement.output, { changed = can(stage.commit) })
}

input "task" {}
input "spec" {}
input "plan" {}
input "check" {}
input "may_change" { type = list(string) }
input "protected" { type = object({ always = list(string), existing = list(string) }) }
input "access" {}
input "writable" { type = list(string) }
input "runtime" {}
input "model" { default = null }

agent "implement" {
  runtime = input.runtime
  model   = input.model
  prompt  = file("implement.md")
  context = {
    Spec            = input.spec
    "All tasks"     = input.plan
    "Your task"     = input.task
    "Check command" = input.check
    "May change"    = input.may_change
  }
  protect          = input.protected.always
  protect_existing = input.protected.existing
  output           = object({ status = enum("done", "unnecessary", "blocked"), subject = string, summary = string })
  access           = input.access
  writable         = input.writable

  on "blocked" {
    when     = self.output.status == "blocked"
    to       = "fail"
    feedback = self.output.summary
  }
  on "unnecessary" {
    when = self.all_changes.files == [] && self.output.status == "unnecessary"
    to   = "end"
  }
  on "unchanged" {
    when     = self.all_changes.files == []
    to       = "implement"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

gate "check" {
  run             = ["sh", "-c", input.check]
  discard_changes = true
  back_to         = "implement"
  max             = 3
  access          = input.access
  writable        = input.writable
}

commit "commit" {
  message  = "${stage.implement.output.subject}\n\n${stage.implement.output.summary}"
  back_to  = "implement"
  max      = 2
  access   = input.access
  writable = input.writable
}
