# One instruction is applied to many files, side by side. Your checkout is not touched: the result is a branch.

workflow "migrate" {
  description = "Give each file its own agent, merge their work, check it, and leave one branch."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 40
  max_tokens   = input.runtime == "claude" ? null : 20000000

  result = {
    branch    = stage.prepare.result.branch
    changed   = [for file, edit in stage.edit : file if edit.result.changed]
    unchanged = [for file, edit in stage.edit : file if !edit.result.changed]
  }
  present = <<-TEXT
    The agents changed ${length(stage.merge.merged)} of ${length(stage.edit)} files, and the check passes.

    Take the work: git merge ${stage.prepare.result.branch}
  TEXT

  step "Prepare" { stages = ["prepare"] }
  step "Migrate" { stages = ["edit"] }
  step "Merge" { stages = ["resolve", "merge"] }
  step "Check" { stages = ["finish"] }
}

input "task" {
  description = "What to do to each file."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the task."
  }
}

input "files" {
  description = "The committed files to migrate, as paths, folders or patterns, such as: [\"src/**/*.js\"]"
  type        = list(string)

  validation {
    condition     = length(input.files) > 0 && alltrue([for pattern in input.files : trimspace(pattern) != ""])
    error_message = "Give at least one pattern, and no blank one."
  }
}

input "check" {
  description = "A shell command that exits 0 once all the files are migrated."

  validation {
    condition     = trimspace(input.check) != ""
    error_message = "Give a command, such as: make test. A blank one would pass any work."
  }
}

input "setup" {
  description = "A shell command that prepares a fresh checkout for the check, such as: npm ci"
  default     = "true"

  validation {
    condition     = trimspace(input.setup) != ""
    error_message = "Give a command, or leave this input out."
  }
}

input "copy" {
  description = "Ignored files that the check needs, such as: [\".env\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for pattern in input.copy : trimspace(pattern) != ""])
    error_message = "One of the files has a blank name."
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
  description = "What agents and the check may change. Use full only if this machine has no sandbox or is itself one."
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
  description = "The coding agent that does the work; flow doctor says which are ready."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "model" {
  description = "The model. Default: the agent's own setting."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

subflow "prepare" {
  source  = "migrate.d/prepare.hcl"
  input   = { given = input }
  move_to = self.result.dir
}

subflow "edit" {
  for_each = toset(stage.prepare.result.files)
  worktree = true
  source   = "migrate.d/agent.hcl"
  input    = { given = input, protected = stage.prepare.result.protected, job = "edit", file = each.key }
  next     = "merge"
}

subflow "resolve" {
  source = "migrate.d/agent.hcl"
  input  = { given = input, protected = stage.prepare.result.protected, job = "resolve" }
}

merge "merge" {
  back_to = "resolve"
  max     = 3
}

subflow "finish" {
  source = "migrate.d/finish.hcl"
  input  = { given = input, protected = stage.prepare.result.protected }
}
