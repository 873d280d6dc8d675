workflow "web-page" {
  description = "Build a web page, and revise it until it loads cleanly and a critic approves its pictures."
  # Codex reports no cost, so a budget would need a price block.
  max_cost_usd = input.runtime == "codex" ? null : 10

  result = {
    summary  = stage.write.output.summary
    images   = stage.look.images
    warnings = stage.look.warnings
  }
  present = <<-TEXT
    ${stage.write.output.summary}

    Pictures: flow previews open ${stage.look.bundle_dir}
  TEXT

  step "Build" { stages = ["curl", "write"] }
  step "Render" { stages = ["look", "loaded"] }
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
  description = "The shell command that serves the project on localhost, at $PORT, and stays in the foreground."
  default     = "python3 -m http.server --bind 127.0.0.1 $PORT"

  validation {
    condition     = trimspace(input.serve) != ""
    error_message = "Give a command, such as: npm run dev -- --port $PORT"
  }
}

input "path" {
  description = "The page's path on that server."
  default     = "/"

  validation {
    condition     = can(regex("^/\\S*$", input.path))
    error_message = "Give a path that starts with a slash and has no spaces, such as /pricing."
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
}

input "ignore" {
  description = "Console errors and failed requests that hold any of these texts do not keep the page from approval."
  type        = list(string)
  default     = []

  validation {
    condition     = !contains(input.ignore, "")
    error_message = "An empty text would match every error."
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

input "runtime" {
  description = "The coding agent."
  default     = "claude"
}

input "model" {
  description = "The agent's model, which must be able to see pictures. Default: the agent's own."
  default     = null
}

locals {
  # A very long page, or one that opens a dialog, has a warning and no fault.
  ignored = concat(input.ignore, ["Cut off", "Dismissed a dialog"])
}

profile "agent" {
  runtime = input.runtime
  model   = input.model
}

data "errors" {
  description = "What the browser last complained of, less what is ignored."
  type        = list(string)
  default     = []
}

# Only "look" lists it, so it starts anew for each look: it need not reload by itself, or survive an edit.
service "site" {
  env = {
    SERVE   = input.serve
    LOG     = "${run.files}/server.log"
    BROWSER = "none" # or some dev servers open a tab at each start
  }
  script = "exec sh -c \"$SERVE\" >\"$LOG\" 2>&1"
  # "localhost" reaches both 127.0.0.1 and ::1. Any status will do, since a 404 is for the agent to mend.
  ready   = ["curl", "-q", "--globoff", "--noproxy", "*", "http://localhost:${service.site.port}${input.path}"]
  timeout = "2m"
}

code "curl" {
  description = "Check that curl is there, to tell when the server is up"
  run         = ["curl", "--version"]
}

agent "write" {
  description = "Write the page"
  profile     = "agent"
  access      = "write"
  prompt      = file("web-page.d/write.md")
  context     = { task = input.task, serve = input.serve, path = input.path, references = input.references }
  attach      = self.visit == 1 ? input.references : []
  output      = object({ summary = string, possible = bool })

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

preview "look" {
  description   = "Start the server, and load the page at three widths"
  with          = ["site"]
  producer      = "web"
  recipe        = "responsive"
  project       = "http://localhost:${service.site.port}${input.path}"
  allow_failure = true
  options { full_page = input.full_page }
}

gate "loaded" {
  accept   = stage.look.ok
  feedback = <<-TEXT
    The page did not load: ${stage.look.error}

    The end of the server's output, from ${run.files}/server.log:
    ${try(substr(file("${run.files}/server.log"), -4000, -1), "")}
  TEXT
  back_to  = "write"
  max      = 3

  set = {
    errors = !stage.look.ok ? [] : [
      for warning in stage.look.warnings : warning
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
    facts            = stage.look.facts
    warnings         = stage.look.warnings
    references       = input.references
    earlier_findings = try(stage.critic.output.findings, [])
  }
  attach = concat(stage.look.images, input.references)
  output = object({ seen = string, findings = list(string) })
}

# Once the revisions are spent the run fails with this feedback, and each `flow resume` grants one more.
gate "approved" {
  accept   = stage.critic.output.findings == [] && data.errors == []
  feedback = <<-TEXT
    The page is not approved. The critic saw: ${stage.critic.output.seen}

    ${join("\n", formatlist("- %s", concat(data.errors, stage.critic.output.findings)))}

    Work:       ${run.dir}
    Server log: ${run.files}/server.log
    Pictures:   ${stage.look.bundle_dir}
  TEXT
  attach   = stage.look.images
  back_to  = "write"
  max      = input.revisions
}
