workflow "finish" {
  description = "Check the merged work, have it fixed if need be, and commit it."
}

# The inputs of migrate.hcl.
input "given" { type = any }
input "protected" { type = object({ always = list(string), existing = list(string) }) }

# A digest of the work that has passed the check.
data "checked" { type = string }

gate "check" {
  run             = ["sh", "-c", input.given.check]
  discard_changes = true
  back_to         = "fix"
  max             = 3
  set             = { checked = sha256(run.changes.diff) }
  access          = input.given.access
  writable        = input.given.writable
}

commit "commit" {
  message  = input.given.task
  back_to  = "fix"
  max      = 2
  access   = input.given.access
  writable = input.given.writable

  on "unchanged" {
    when     = !self.committed && run.changes.files == []
    to       = "fail"
    feedback = "No file has changed, so there is no branch to take."
  }
}

gate "committed" {
  description     = "Run the check again if a hook has changed the files"
  run             = sha256(run.changes.diff) == data.checked ? ["true"] : ["sh", "-c", input.given.check]
  discard_changes = true
  back_to         = "fix"
  max             = 2
  access          = input.given.access
  writable        = input.given.writable
  next            = "end"
}

subflow "fix" {
  source = "agent.hcl"
  input  = { given = input.given, protected = input.protected, job = "fix" }
  next   = "check"
}
