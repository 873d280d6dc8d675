workflow "prepare" {
  description = "Make the branch, find the files, and see that the check can run, before any agent is paid."
  result      = { dir = stage.tree.dir, branch = stage.tree.branch, files = data.files, protected = stage.protected.result }
}

# The inputs of migrate.hcl.
input "given" { type = any }

data "files" { type = list(string) }

locals {
  patterns = [for pattern in input.given.files : trimprefix(pattern, "./")]
}

worktree "tree" {
  copy     = input.given.copy
  access   = input.given.access
  writable = input.given.writable
}

code "files" {
  description = "Find the files to migrate"
  run         = concat(["git", "--glob-pathspecs", "ls-files", "-z", "--error-unmatch", "--"], local.patterns)
  set         = { files = compact(split("\u0000", self.stdout)) }
}

# A test or a check file that is to be migrated cannot be protected.
subflow "protected" {
  source = "protected.hcl"
  input = {
    check      = input.given.check
    protect    = input.given.protect
    may_change = [for pattern in local.patterns : "/${pattern}"]
  }
}

code "setup" {
  run            = ["sh", "-c", input.given.setup]
  ignore_changes = true
  access         = input.given.access
  writable       = input.given.writable
}

code "baseline" {
  description    = "Try the check, and note which files it leaves behind"
  run            = ["sh", "-c", input.given.check]
  ignore_changes = true
  allow_failure  = true
  access         = input.given.access
  writable       = input.given.writable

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
