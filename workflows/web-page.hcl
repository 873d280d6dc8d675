workflow "web-page" {
  description = "Build a web page, and revise it until it loads cleanly and a critic approves its pictures."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 10
  max_tokens   = input.runtime == "claude" ? null : 5000000

  result = {
    summary  = stage.write.output.summary
    images   = data.page.images
    warnings = data.page.warnings
  }
  present = <<-TEXT
    ${stage.write.output.summary}

    Pictures: flow previews open ${data.page.bundle_dir}
  TEXT

  step "Build" { stages = ["curl", "write"] }
  step "Render" { stages = ["look", "served", "server_log", "loaded"] }
  step "Review" { stages = ["critic", "approved"] }
}

input "task" {
  description = "The page, or the change to it: its content, its style, and whom it is for."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the page."
  }
}

input "serve" {
  description = "A shell command that serves the project on localhost at $PORT, in the foreground. Default: no server."
  default     = null

  validation {
    condition     = input.serve == null || trimspace(input.serve) != ""
    error_message = "Give a command, such as: npm run dev -- --port $PORT"
  }
}

input "path" {
  description = "The page's path on that server, or else in the directory."
  default     = "/"

  validation {
    condition     = can(regex("^/\\S*$", input.path))
    error_message = "Give a path that starts with a slash and has no spaces, such as /pricing."
  }

  validation {
    condition     = input.serve != null || !can(regex("[?#%]|/\\.", replace(input.path, "%20", " ")))
    error_message = "Without serve, name a file or a folder that is not hidden, with no ?, # or escape other than %20."
  }
}

input "full_page" {
  description = "Whether the pictures show the whole page, or only what fits the window."
  type        = bool
  default     = true
}

input "references" {
  description = "Paths of pictures that the page should resemble."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for file in input.references : trimspace(file) != ""])
    error_message = "One of the pictures has a blank path."
  }
}

input "ignore" {
  description = "Console errors and failed requests that hold any of these texts do not keep the page from approval."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for text in input.ignore : trimspace(text) != ""])
    error_message = "A blank text would match every error."
  }
}

input "revisions" {
  description = "How often a page that loads may be sent back."
  type        = number
  default     = 4

  validation {
    condition     = input.revisions >= 1 && input.revisions == floor(input.revisions)
    error_message = "Give a whole number, 1 or more."
  }
}

input "access" {
  description = "What agents and the server may change. Use full only if this machine has no sandbox or is itself one."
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
  description = "The coding agent."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "model" {
  description = "The agent's model, which must be able to see pictures. Default: the agent's own."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

locals {
  # A very long page, or one that opens a dialog, has a warning and no fault.
  ignored = concat(input.ignore, ["Cut off", "Dismissed a dialog"])

  # Without a server, a path that names no HTML file stands for a folder.
  name = replace(trim(input.path, "/"), "%20", " ")
  file = can(regex("(?i)\\.html?$", local.name)) ? "./${local.name}" : "./${local.name}/index.html"
}

profile "agent" {
  runtime = input.runtime
  model   = input.model
}

data "page" {
  description = "The result of the last look at the page."
}

data "errors" {
  description = "The browser's latest errors, without the ignored ones."
  type        = list(string)
  default     = []
}

# Only "served" lists it, so it starts anew for each look: it need not reload by itself, or survive an edit.
service "site" {
  env = {
    SERVE   = input.serve
    BROWSER = "none" # or some dev servers open a tab at each start
  }
  script = "exec sh -c \"$SERVE\""
  # "localhost" reaches both 127.0.0.1 and ::1. Any status will do, since a 404 is for the agent to fix.
  ready    = ["curl", "-q", "--globoff", "--noproxy", "*", "http://localhost:${service.site.port}${input.path}"]
  timeout  = "2m"
  access   = input.access
  writable = input.writable
}

# This one is for the agent's own looks. It has no probe and starts again when it ends, since the project may not work yet.
service "draft" {
  env = {
    SERVE   = coalesce(input.serve, "sleep 86400")
    BROWSER = "none"
  }
  script   = "while :; do sh -c \"$SERVE\" || :; sleep 2; done"
  access   = input.access
  writable = input.writable
}

code "curl" {
  description = "Check that curl is there to tell when the server is up"
  when        = input.serve != null
  run         = ["curl", "--version"]
}

agent "write" {
  description = "Write the page"
  profile     = "agent"
  prompt      = file("web-page.d/write.md")
  context = {
    task       = input.task
    serve      = coalesce(input.serve, "There is no server.")
    path       = input.path
    references = input.references
    preview = input.serve != null ? { project = "http://localhost:${service.draft.port}${input.path}", options = {} } : {
      project = local.file, options = { root = run.dir }
    }
  }
  with     = ["draft"]
  previews = ["web"]
  attach   = self.visit == 1 ? input.references : []
  output   = object({ summary = string, possible = bool })
  access   = input.access
  writable = input.writable

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

# The browser gets the files through a pipe. No port is opened, and the page cannot load a hidden file.
preview "look" {
  description   = "Load the page's file at three widths"
  when          = input.serve == null
  producer      = "web"
  recipe        = "responsive"
  project       = local.file
  allow_failure = true
  options {
    full_page = input.full_page
    root      = run.dir
  }
}

preview "served" {
  description   = "Start the server, and load the page at three widths"
  when          = input.serve != null
  with          = ["site"]
  producer      = "web"
  recipe        = "responsive"
  project       = "http://localhost:${service.site.port}${input.path}"
  allow_failure = true
  options { full_page = input.full_page }
}

code "server_log" {
  description = "Read the end of the server's output"
  when        = !try(stage.served.ok, true)
  env         = { LOGS = "${dirname(run.files)}/logs" }
  script      = <<-SH
    for log in "$LOGS"/*service.site*.log; do newest=$log; done
    if [ -s "$newest" ]; then
      echo "The end of the server's output, from $newest:"
      tail -c 4000 "$newest"
    fi
  SH
}

# A run takes only one of "look" and "served".
gate "loaded" {
  accept   = try(stage.look.ok, stage.served.ok)
  feedback = <<-TEXT
    The page did not load: ${try(stage.look.error, stage.served.error)}

    ${try(stage.server_log.stdout, "")}
  TEXT
  back_to  = "write"
  max      = 3

  set = {
    page = try(stage.look, stage.served)
    errors = !self.accepted ? [] : [
      for warning in try(stage.look.warnings, stage.served.warnings) : warning
      if !anytrue([for text in local.ignored : strcontains(warning, text)])
    ]
  }
}

agent "critic" {
  description = "Judge the pictures"
  profile     = "agent"
  access      = "read"
  fresh       = true
  prompt      = file("web-page.d/critic.md")
  context = {
    task             = input.task
    facts            = data.page.facts
    warnings         = data.page.warnings
    references       = input.references
    earlier_findings = try(stage.critic.output.findings, [])
  }
  attach = concat(data.page.images, input.references)
  output = object({ seen = string, findings = list(string) })
}

# Once the revisions are spent the run fails with this feedback, and each `flow resume` grants one more.
gate "approved" {
  accept   = stage.critic.output.findings == [] && data.errors == []
  feedback = <<-TEXT
    The page is not approved. The critic saw: ${stage.critic.output.seen}

    ${join("\n", formatlist("- %s", concat(data.errors, stage.critic.output.findings)))}

    Work:     ${run.dir}
    Logs:     ${dirname(run.files)}/logs
    Pictures: ${data.page.bundle_dir}
  TEXT
  attach   = data.page.images
  back_to  = "write"
  max      = input.revisions
}
