workflow "agent" {
  description = "One agent does one job, in the sandbox, and leaves the protected files alone."
  result      = { changed = stage.work.changes.files != [] }
}

# The inputs of migrate.hcl.
input "given" { type = any }
input "protected" { type = object({ always = list(string), existing = list(string) }) }
input "job" { type = enum("edit", "resolve", "fix") }
input "file" { default = null }

locals {
  prompts = { edit = file("edit.md"), resolve = file("resolve.md"), fix = file("fix.md") }
}

agent "work" {
  runtime = input.given.runtime
  model   = input.given.model
  prompt  = local.prompts[input.job]
  context = merge(
    { Task = input.given.task },
    input.file == null ? { "Check command" = input.given.check } : { "Your file" = input.file },
  )
  protect          = input.protected.always
  protect_existing = input.protected.existing
  output           = object({ summary = string, possible = bool })
  access           = input.given.access
  writable         = input.given.writable

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}
