# One commit: an agent works in a conversation of its own until the check passes.

workflow "change" {
  result = { title = input.title, summary = stage.implement.output.summary, changed = stage.staged.output }
}

input "title" {}
input "details" {}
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
    "Your task"     = "${input.title}\n\n${input.details}"
    "Check command" = input.check
  }
  output = object({ status = enum("done", "unnecessary", "blocked"), summary = string })

  on "blocked" {
    when     = self.output.status == "blocked"
    to       = "fail"
    feedback = self.output.summary
  }
}

code "staged" {
  description = "Stage the work, and say whether there is any"
  script      = file("stage.sh")
  env         = { START = trimspace(stage.start.stdout) }
  output      = bool

  on "unnecessary" {
    when = !self.output && stage.implement.output.status == "unnecessary"
    to   = "end"
  }
  on "unchanged" {
    when     = !self.output
    to       = "implement"
    max      = 1
    feedback = "No file has changed, so the task is not done."
  }
}

gate "check" {
  run     = ["sh", "-c", input.check]
  back_to = "implement"
  max     = 3
}

code "commit" {
  script        = "git diff --cached --quiet || git commit --quiet --cleanup=whitespace --file -"
  stdin         = "${input.title}\n\n${stage.implement.output.summary}"
  allow_failure = true

  on "refused" {
    when     = !self.ok
    to       = "implement"
    max      = 2
    feedback = "Git refused the commit. If a hook objects to your change, mend the change.\n\n${self.error}"
  }
}
