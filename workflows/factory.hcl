# From an issue to a pull request. Agents specify, plan, build and review; your
# check and your approval decide. No agent commits or pushes.

workflow "factory" {
  description = "Take an issue to a reviewed branch, and on request to a pull request."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 40
  max_tokens   = input.runtime == "claude" ? null : 20000000

  result = {
    title        = stage.spec.output.title
    branch       = stage.work.branch
    worktree     = stage.work.dir
    description  = "${run.files}/${local.description}"
    pull_request = data.pull_request
  }
  present = data.pull_request != null ? "Opened ${data.pull_request}${try(" (${stage.follow.result.status})", "")}" : <<-TEXT
    The work is on the branch ${stage.work.branch}, and nothing was pushed.
    See it:            git log --patch ${substr(stage.work.base, 0, 12)}..${stage.work.branch}
    Its description:   ${run.files}/${local.description}
  TEXT

  step "Prepare" { stages = ["issue", "repository", "target", "work", "setup", "baseline"] }
  step "Spec" { stages = ["spec", "approval", "protected"] }
  step "Build" { stages = ["plan", "planned", "tasks"] }
  step "Review" { stages = ["settled", "built", "review", "reviewed", "fix"] }
  step "Deliver" { stages = ["evidence", "guarded", "describe", "release", "head", "push", "publish", "follow"] }
}

input "issue" {
  description = "What to build: text, the path of a file, or the number or URL of a GitHub issue."

  validation {
    condition     = trimspace(input.issue) != ""
    error_message = "Give the issue's text, its file or its number."
  }
}

input "check" {
  description = "The shell command that checks the repository, such as: make lint test"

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
  description = "Ignored files that the check needs from your checkout, such as: [\".env\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for file in input.copy : trimspace(file) != ""])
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

input "approve_spec" {
  description = "Wait for a person to approve the spec."
  type        = bool
  default     = true
}

input "approve_push" {
  description = "Wait for a person to approve the diff before it is pushed. Default: as approve_spec."
  type        = bool
  default     = null
}

input "check_first" {
  description = "Stop if the check fails before any change. Turn it off if that failure is the issue."
  type        = bool
  default     = true
}

input "push" {
  description = "Push the branch, and open a pull request with gh."
  type        = bool
  default     = false
}

input "follow" {
  description = "Then follow the pull request with pull-request.hcl, which pushes without asking."
  type        = bool
  default     = false

  validation {
    condition     = input.push || !input.follow
    error_message = "There is a pull request to follow only with push=true."
  }
}

input "remote" {
  description = "The Git remote to push to."
  default     = "origin"

  validation {
    condition     = trimspace(input.remote) != ""
    error_message = "Name a remote, or leave this input out."
  }
}

input "base" {
  description = "The pull request's target. Default: the current branch, or without one the remote's default."
  default     = null

  validation {
    condition     = input.base == null || trimspace(input.base) != ""
    error_message = "Name a branch, or leave this input out."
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
  most_tasks   = 12
  approve_push = input.approve_push == null ? input.approve_spec : input.approve_push

  # One reviewer each. None sees the author's conversation, or another's findings.
  reviewers = {
    spec        = file("factory.d/review-spec.md")
    correctness = file("factory.d/review-correctness.md")
  }

  # Its number or URL, or else empty.
  github_issue = try(regex("^#?([0-9]+|https?://\\S+/issues/[0-9]+)/?(?:#\\S*)?$", trimspace(input.issue))[0], "")
  on_github    = local.github_issue != ""
  github       = file("pull-request.d/github.sh")

  # The issues of a backlog share one run.files, so each has its own names there.
  suffix      = local.on_github ? "-${basename(local.github_issue)}" : ""
  description = "pull-request${local.suffix}.md"
}

data "issue" { type = string }
data "issue_url" { type = string }
data "spec" { type = string }
data "pull_request" { type = string }

# The existing tests and check files that the work has changed.
data "guarded" { type = list(string) }

data "findings" {
  type    = list(object({ severity = string, place = string, problem = string, remedy = string }))
  default = []
}

# What the author answered to each round of findings.
data "replies" {
  type    = list(string)
  default = []
}

profile "reader" {
  runtime = input.runtime
  model   = input.model
  access  = "read"
}

# Each stage that talks to GitHub is a wait, so that it sits out a rate limit or an outage.
wait "issue" {
  description = "Read the issue"
  script      = "${local.github}${file("factory.d/issue.sh")}"
  stdin       = input.issue
  env         = { GITHUB_ISSUE = local.github_issue }
  every       = "1m"
  timeout     = "2h"
  set = {
    issue     = local.on_github ? join("\n\n", flatten(jsondecode(self.stdout).texts)) : self.stdout
    issue_url = local.on_github ? jsondecode(self.stdout).url : null
  }
}

wait "repository" {
  description = "Find the repository, and check that you can push to it"
  when        = input.push
  script      = "${local.github}${file("pull-request.d/repository.sh")}"
  env         = { REMOTE = input.remote }
  every       = "1m"
  timeout     = "2h"
}

code "target" {
  description = "Check that the work can be delivered, before any agent is paid"
  script      = "${local.github}${file("factory.d/target.sh")}"
  env         = { PUSH = input.push, REMOTE = input.remote, BASE = input.base }
}

worktree "work" {
  copy = input.copy
}

code "setup" {
  run            = ["sh", "-c", input.setup]
  ignore_changes = true
  access         = input.access
  writable       = input.writable
}

code "baseline" {
  description    = "Run the check before any change"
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
    feedback = "The shell cannot run the check; start again with another check or setup.\n${self.error}"
  }
  on "broken" {
    when     = !self.ok && input.check_first
    to       = "fail"
    feedback = <<-TEXT
      The check fails in a fresh checkout, before any change: ${self.error}
      Start again with the input setup or copy if it lacks something there, with writable if the sandbox is in its way,
      or with check_first=false if this is the issue.
    TEXT
  }
}

agent "spec" {
  profile      = "reader"
  conversation = "design"
  prompt       = file("factory.d/spec.md")
  context      = { Issue = data.issue, "Check command" = input.check }
  output       = object({ feasible = bool, title = string, spec = string, may_change = optional(list(string), []) })
  set          = { spec = self.output.spec }

  on "infeasible" {
    when     = !self.output.feasible
    to       = "fail"
    feedback = self.output.spec
  }
}

gate "approval" {
  when    = input.approve_spec
  ask     = <<-TEXT
    Build this?

    # ${stage.spec.output.title}

    ${stage.spec.output.spec}

    Existing tests and check files that may change: ${coalesce(join(", ", stage.spec.output.may_change), "none")}
  TEXT
  back_to = "spec"
  max     = 5
  set = {
    spec = self.feedback == "" ? data.spec : "${data.spec}\n\nAdded on approval, and binding: ${self.feedback}"
  }
}

subflow "protected" {
  source = "pull-request.d/protected.hcl"
  input  = { check = input.check, protect = input.protect, may_change = stage.spec.output.may_change }
}

agent "plan" {
  profile      = "reader"
  conversation = "design"
  prompt       = templatefile("factory.d/plan.md", { most = local.most_tasks })
  context      = { Spec = data.spec }
  output       = object({ tasks = list(object({ title = string, details = string })) })
}

gate "planned" {
  accept   = length(stage.plan.output.tasks) > 0 && length(stage.plan.output.tasks) <= local.most_tasks
  feedback = "Give between 1 and ${local.most_tasks} tasks."
  back_to  = "plan"
  max      = 1
}

subflow "tasks" {
  for_each     = stage.plan.output.tasks
  max_parallel = 1
  source       = "factory.d/change.hcl"
  input = {
    task       = "${each.value.title}\n\n${each.value.details}"
    spec       = data.spec
    plan       = join("\n", [for i, task in stage.plan.output.tasks : "${i + 1}. ${task.title}"])
    may_change = stage.spec.output.may_change
    protected  = stage.protected.result
    check      = input.check
    access     = input.access
    writable   = input.writable
    runtime    = input.runtime
    model      = input.model
  }
}

# From here on, the work is this one commit: it is reviewed, checked, shown and pushed.
commit "settled" {
  description = "Commit what a hook or a person has left uncommitted"
  message     = stage.spec.output.title
  back_to     = "fix"
  max         = 2
  access      = input.access
  writable    = input.writable
}

code "built" {
  run = ["git", "diff", "--name-only", "--no-renames", "-z", stage.work.base, stage.settled.commit]

  on "empty" {
    when     = self.stdout == ""
    to       = "fail"
    feedback = "Nothing has changed, so the issue is not done.\n${join("\n", stage.tasks[*].result.summary)}"
  }
}

agent "review" {
  for_each = local.reviewers
  profile  = "reader"
  fresh    = true
  prompt   = "${file("factory.d/review.md")}\n${each.value}"
  context = {
    Issue              = data.issue
    Spec               = data.spec
    Diff               = run.changes.diff
    "Earlier findings" = data.findings
    "Author's replies" = data.replies
  }
  output = object({
    findings = list(object({ severity = enum("blocking", "minor"), place = string, problem = string, remedy = string }))
  })
  set = { findings = distinct(flatten([for review in self : review.output.findings])) }
}

gate "reviewed" {
  accept = alltrue([for finding in data.findings : finding.severity != "blocking"])
  feedback = join("\n", [
    for finding in data.findings : "- ${finding.place}: ${finding.problem} Remedy: ${finding.remedy}"
    if finding.severity == "blocking"
  ])
  back_to = "fix"
  max     = 3
  next    = "evidence"
}

subflow "fix" {
  source = "factory.d/change.hcl"
  input = {
    task       = file("factory.d/fix.md")
    spec       = data.spec
    plan       = "See them all with: git log --patch ${stage.work.base}..HEAD"
    may_change = stage.spec.output.may_change
    protected  = stage.protected.result
    check      = input.check
    access     = input.access
    writable   = input.writable
    runtime    = input.runtime
    model      = input.model
  }
  set  = { replies = concat(data.replies, [self.result.summary]) }
  next = "settled"
}

# Each item has a worktree of its own, so each visit gets a new one.
subflow "evidence" {
  for_each = [tostring(self.visit)]
  source   = "factory.d/evidence.hcl"
  input = {
    visit    = "${each.value}${local.suffix}"
    commit   = stage.settled.commit
    setup    = input.setup
    check    = input.check
    access   = input.access
    writable = input.writable
    copy     = input.copy
  }

  on "resumed" {
    when = self[0].result.stale
    to   = "evidence"
    max  = 10
  }
  on "failing" {
    when     = !self[0].result.passed
    to       = "fix"
    max      = 2
    feedback = <<-TEXT
      The check fails in a fresh checkout of the last commit. Does it need a file that Git ignores?

      ${self[0].result.failure}
    TEXT
  }
}

# Git lists the files that the patterns match: the tests of the first commit, and the check files of the first and last.
# It reads no exception, so the list also has what the spec or a person has released.
code "guarded" {
  description = "List the tests and check files that have changed"
  for_each    = stage.protected.result
  run = concat(
    ["git", "ls-files", "-z", "--full-name", "--cached", "--ignored", "--with-tree=${stage.work.base}"],
    [for pattern in each.value : "--exclude=${trimprefix(pattern, "/")}" if !startswith(pattern, "!")],
    ["--", ":/"],
  )
  env = { GIT_INDEX_FILE = each.key == "existing" ? "${run.files}/no-index" : null }
  set = {
    guarded = sort(setintersection(
      compact(split("\u0000", stage.built.stdout)),
      split("\u0000", "${self.always.stdout}${self.existing.stdout}"),
    ))
  }
}

code "describe" {
  # An agent may have left a link in the file's place.
  script = "rm -rf \"$FILE\"; cat >\"$FILE\""
  env    = { FILE = "${run.files}/${local.description}" }
  # GitHub takes 65,536 characters, and counts some twice.
  stdin = substr(templatefile("factory.d/pull-request.md", {
    issue_url = data.issue_url
    spec      = data.spec
    approved  = input.approve_spec
    tasks     = stage.tasks[*].result
    check     = input.check
    evidence  = stage.evidence[0].result.ending
    guarded   = data.guarded
    reviewers = keys(local.reviewers)
    replies   = data.replies
    findings  = data.findings
    cost_usd  = run.cost_usd
    unpriced  = run.unpriced_calls
    run_id    = run.id
  }), 0, 60000)
}

gate "release" {
  when    = input.push && local.approve_push
  ask     = <<-TEXT
    Push ${substr(stage.settled.commit, 0, 12)} to ${input.remote}, and open a pull request?

    Existing tests and check files that changed: ${coalesce(join(", ", data.guarded), "none")}
  TEXT
  back_to = "fix"
  max     = 3
}

code "head" {
  description = "Check that nobody has committed since the check"
  run         = ["git", "rev-parse", "HEAD"]

  on "moved" {
    when = trimspace(self.stdout) != stage.settled.commit
    to   = "settled"
    max  = 10
  }
}

subflow "push" {
  when   = input.push
  source = "pull-request.d/push.hcl"
  input = {
    remote   = input.remote
    branch   = stage.work.branch
    commit   = stage.settled.commit
    access   = input.access
    writable = input.writable
  }

  on "taken" {
    when     = !self.result
    to       = "fail"
    feedback = "${input.remote} has a branch ${stage.work.branch} with other commits. Remove it, and resume."
  }
}

wait "publish" {
  description = "Open the pull request"
  when        = input.push
  script      = "${local.github}${file("factory.d/publish.sh")}"
  every       = "1m"
  timeout     = "2h"
  env = {
    REPOSITORY = trimspace(stage.repository.stdout)
    BASE       = trimspace(stage.target.stdout)
    BRANCH     = stage.work.branch
    TITLE      = substr(stage.spec.output.title, 0, 200)
    BODY       = "${run.files}/${local.description}"
  }
  set = { pull_request = trimspace(self.stdout) }
}

subflow "follow" {
  when   = input.follow
  source = "pull-request.hcl"
  input = {
    number   = tonumber(basename(data.pull_request))
    check    = input.check
    setup    = input.setup
    copy     = input.copy
    protect  = input.protect
    remote   = input.remote
    access   = input.access
    writable = input.writable
    runtime  = input.runtime
    model    = input.model
  }
}
