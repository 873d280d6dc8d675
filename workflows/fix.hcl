# Fixes a bug in your checkout, test first, and leaves the change uncommitted.

workflow "fix" {
  description = "Reproduce a bug with a failing test, fix it, and have a second agent review it."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 5
  max_tokens   = input.runtime == "claude" ? null : 2500000
  result       = { summary = stage.implement.output.summary, extended = data.extended }
  present = join("\n\n", compact([
    stage.implement.output.summary,
    data.extended == [] ? "" : "The reproduction changed files that were there before: ${join(", ", data.extended)}",
  ]))

  step "Reproduce" { stages = ["protected", "baseline", "unconfined", "reproduce", "red"] }
  step "Fix" { stages = ["implement", "tests", "old_tests"] }
  step "Review" { stages = ["review", "approved", "consent"] }
}

input "task" {
  description = "The bug, or the missing behaviour: what happens, and what should."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the bug."
  }
}

input "check" {
  description = "The shell command that runs the project's tests, such as: make test"

  validation {
    condition     = trimspace(input.check) != ""
    error_message = "Give a command, such as: make test. A blank one would pass any work."
  }
}

input "protect" {
  description = "More files that agents may not touch, and exceptions, such as: [\"vendor\", \"!package.json\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for pattern in input.protect : trimspace(trimprefix(pattern, "!")) != ""])
    error_message = "One of the patterns is blank."
  }
}

input "access" {
  description = "What agents and the tests may change. Use full only if this machine has no sandbox or is itself one."
  type        = enum("write", "full")
  default     = "write"
}

input "writable" {
  description = "More folders that they may change, such as: [\"~/.local/share/my-tool\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for folder in input.writable : trimspace(folder) != ""])
    error_message = "One of the folders has a blank name."
  }
}

input "runtime" {
  description = "The coding agent; flow doctor says which are ready."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "model" {
  description = "Its model. Default: the agent's own setting."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

locals {
  # A line of a diff that can weaken a test: one that is removed, unless it is an import, or one that turns a test off.
  removed    = "(?m)^-(?:[^-\\n]|-[^-\\n]).*"
  harmless   = "^-\\s*(?:$|(?:import|from|use|using|#include)\\b|.*\\brequire\\()"
  turned_off = "(?mi)^\\+.*(?:\\.(?:skip(?:f|now|if|test)?|only|xfail)|#\\[ignore|@disabled|@ignore|\\bxit)\\b.*"

  binary_file = "/(?m)^diff --git .*\\n(?:[a-z].*\\n)*Binary files .*\\n/"

  # Rust and Zig keep tests in the file that they test, and the fix must be able to change that.
  mixed_file = "\\.(?:rs|zig)$"
  test_file  = "(?:^|/)tests/|tests?\\.\\w+$"
}

# The files that the reproduction has changed rather than created, and its lines that may weaken a test.
data "extended" {
  type    = list(string)
  default = []
}

data "doubtful" {
  type    = list(string)
  default = []
}

profile "agent" {
  runtime = input.runtime
  model   = input.model
}

subflow "protected" {
  source = "fix.d/protected.hcl"
  input  = { check = input.check, protect = input.protect }
}

code "baseline" {
  description    = "Run the tests before any change"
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
    feedback = "The shell cannot run the check; start again with another in the input check.\n${self.error}"
  }
  on "passes" {
    when = self.ok
    to   = "reproduce"
  }
}

# No agent has worked yet, so this runs only your own code.
code "unconfined" {
  description     = "Check that the tests fail outside the sandbox too"
  run             = input.access == "full" ? ["false"] : ["sh", "-c", input.check]
  discard_changes = true
  allow_failure   = true
  next            = "implement"

  on "passes" {
    when     = self.ok
    to       = "fail"
    feedback = <<-TEXT
      The check passes, but not in the sandbox. Add the folders that it changes to the input writable, and rerun.
      ${try(stage.baseline.error, "")}
    TEXT
  }
}

# A new test often belongs in an old file, so those are open here. The stages old_tests and consent make up for that.
agent "reproduce" {
  profile      = "agent"
  conversation = "work"
  prompt       = file("fix.d/reproduce.md")
  context      = { Bug = input.task, "Test command" = input.check }
  protect      = stage.protected.result.always
  output       = object({ summary = string, possible = bool })
  next         = "red"
  set = {
    extended = flatten(regexall("(?m)^--- \"?a/(.*?)\"?\\t?$", self.all_changes.diff))
    doubtful = concat(
      [
        for line in regexall(local.removed, self.all_changes.diff) : line
        if !can(regex(local.harmless, line)) &&
        !strcontains(self.all_changes.diff, "${line}\n\\ No newline at end of file\n+${substr(line, 1, -1)}\n")
      ],
      regexall(local.turned_off, self.all_changes.diff),
      regexall("(?m)^This diff is too long to be shown whole", self.all_changes.diff),
    )
  }
  access   = input.access
  writable = input.writable

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
  on "rewrites" {
    when      = data.doubtful != []
    to        = "reproduce"
    max       = 1
    exhausted = "red"
    feedback  = <<-TEXT
      A reproduction should only add a test, but these lines remove something or turn a test off. Take them back if
      you can. A person will have to approve any that stay.

      ${substr(join("\n", data.doubtful), 0, 4000)}
    TEXT
  }
}

code "red" {
  description     = "Check that the new test fails"
  run             = ["sh", "-c", input.check]
  discard_changes = true
  allow_failure   = true
  access          = input.access
  writable        = input.writable

  on "passes" {
    when     = self.ok
    to       = "reproduce"
    max      = 2
    feedback = "The test command passes, so no test that it runs shows the bug. If you have fixed the bug, undo that."
  }
}

agent "implement" {
  profile      = "agent"
  conversation = "work"
  prompt       = file("fix.d/fix.md")
  output       = object({ summary = string, possible = bool })
  context = {
    Bug            = input.task
    "Test command" = input.check
    Failure        = try(stage.red.error, stage.baseline.error)
  }
  access   = input.access
  writable = input.writable

  protect_existing = stage.protected.result.existing
  protect = concat(stage.protected.result.always, [
    for file in try(stage.reproduce.all_changes.files, []) : startswith(file, "../") ? file : "/${file}"
    if !can(regex(local.mixed_file, file)) || can(regex(local.test_file, file))
  ])

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
  on "unchanged" {
    when     = self.all_changes.files == []
    to       = "implement"
    max      = 1
    feedback = "No file has changed, so the bug is still there."
  }
}

gate "tests" {
  run             = ["sh", "-c", input.check]
  discard_changes = true
  back_to         = "implement"
  max             = 3
  access          = input.access
  writable        = input.writable
}

# Whatever the reproduction has done to the old tests, they must pass as they were. Taking it out also fails if the
# fix has changed its lines. A diff lacks the content of binary files, so those stay.
code "old_tests" {
  description     = "Run the tests without the reproduction"
  when            = data.extended != []
  script          = <<-SH
    git -C "$(git rev-parse --show-toplevel)" apply --reverse -C1 --whitespace=nowarn
    sh -c "$CHECK"
  SH
  stdin           = replace(try(stage.reproduce.all_changes.diff, ""), local.binary_file, "")
  env             = { CHECK = input.check }
  discard_changes = true
  allow_failure   = true
  access          = input.access
  writable        = input.writable
}

agent "review" {
  profile = "agent"
  access  = "read"
  fresh   = true
  prompt  = file("fix.d/review.md")
  context = {
    Bug           = input.task
    "Test diff"   = try(stage.reproduce.all_changes.diff, "")
    "Its failure" = try(stage.red.error, stage.baseline.error)
    "Fix diff"    = stage.implement.all_changes.diff
    Summary       = stage.implement.output.summary
  }
  output = object({ findings = list(string), verdict = enum("approve", "revise") })
}

gate "approved" {
  accept   = stage.review.output.verdict == "approve"
  feedback = join("\n", concat(["The review asks for a revision."], stage.review.output.findings))
  back_to  = "implement"
  max      = 2
}

# An old test can be wrong, but no agent may decide that.
gate "consent" {
  when = data.doubtful != [] || !try(stage.old_tests.ok, true)
  ask  = <<-TEXT
    The reproduction may have weakened a test. Keep it? Rejecting fails the run, and flow undo then takes it back.

    ${try(stage.reproduce.all_changes.diff, "")}
    %{if !try(stage.old_tests.ok, true)~}
    With the fix and without this change, the tests fail: ${try(stage.old_tests.error, "")}
    %{endif~}
  TEXT
}
