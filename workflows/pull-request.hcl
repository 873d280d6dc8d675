# Sees a pull request through: an agent fixes failed checks and conflicts, and answers the
# maintainers' comments, until all is green. It never merges the pull request, and never forces a push.

workflow "pull-request" {
  description = "Fix a pull request's failed checks, answer its review, and keep it up to date until it is green."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 20
  max_tokens   = input.runtime == "claude" ? null : 10000000

  result = {
    url       = stage.pull.output.url
    status    = stage.checks.output.state == "MERGED" ? "merged" : stage.checks.output.passed > 0 ? "green" : "unchecked"
    commit    = stage.checks.output.head
    no_answer = data.no_answer
  }
  present = stage.checks.output.state == "MERGED" ? "${stage.pull.output.url} has been merged." : <<-TEXT
    ${stage.pull.output.url} ${stage.checks.output.passed > 0 ? "is green" : "has no checks"}. No comment awaits an answer.
    %{if stage.checks.output.merge == "BLOCKED"~}
    GitHub still blocks the merge. It may lack a review, or a required check that has never started.
    %{endif~}
    %{for url in data.no_answer~}
    The agent saw nothing to answer in ${url}
    %{endfor~}
  TEXT

  step "Prepare" { stages = ["repository", "pull", "first", "work", "setup", "baseline"] }
  step "Watch" { stages = ["clock", "checks", "comments", "compare"] }
  step "Fix" { stages = ["update", "logs", "protected", "arrived", "address", "answered", "resolved", "check"] }
  step "Deliver" { stages = ["merge", "commit", "push", "reply"] }
}

input "number" {
  description = "The pull request's number."
  type        = number

  validation {
    condition     = input.number >= 1 && input.number == floor(input.number)
    error_message = "Give the pull request's number, such as 123."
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

input "rounds" {
  description = "How many times it may fix, answer and push."
  type        = number
  default     = 5
}

input "every" {
  description = "How often to ask GitHub while it waits."
  default     = "1m"

  validation {
    condition     = can(regex("^([0-9.]+(ms|s|m|h|d))+$", input.every))
    error_message = "Give a duration, such as 1m, or leave this input out."
  }
}

input "timeout" {
  description = "How long to wait for the checks of one commit."
  default     = "6h"

  validation {
    condition     = can(regex("^([0-9.]+(ms|s|m|h|d))+$", input.timeout))
    error_message = "Give a duration, such as 6h, or leave this input out."
  }
}

input "settle_seconds" {
  description = "How long checks may take to show up. Until then, a commit does not count as green."
  type        = number
  default     = 120
}

input "expect_checks" {
  description = "Fail if no check has passed. Turn it off for a repository without CI."
  type        = bool
  default     = true
}

input "remote" {
  description = "The Git remote of the pull request's repository."
  default     = "origin"

  validation {
    condition     = trimspace(input.remote) != ""
    error_message = "Name a remote, or leave this input out."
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
  github   = file("pull-request.d/github.sh")
  comments = "${local.github}${file("pull-request.d/comments.sh")}"
  # These characters of a file's name mean something else in a pattern.
  special = "/[][*?{}\\\\]/"
  # Hooks can run the agent's code, so Git runs none outside the sandbox.
  no_hooks = "git() { command git -c core.hooksPath=/dev/null \"$@\"; }\n"
}

data "github" { type = map(string) }

# The commit that the latest push has replaced.
data "replaced" { default = "" }

# The conversations whose last comment awaits an answer, by that comment's id.
data "open" { default = {} }

# The agent's answers to those, by the same ids.
data "replies" {
  type    = map(string)
  default = {}
}

# The URLs of the comments that needed none.
data "no_answer" {
  type    = list(string)
  default = []
}

data "merging" { default = false }
data "conflicts" { default = [] }
data "may_change" { default = [] }
data "arrived" { default = [] }

# Each stage that talks to GitHub is a wait, so that it sits out a rate limit or an outage.
wait "repository" {
  description = "Find the repository, and check that you can push to it"
  script      = "${local.github}${file("pull-request.d/repository.sh")}"
  env         = { REMOTE = input.remote }
  every       = input.every
  timeout     = "2h"
  set         = { github = { REPOSITORY = trimspace(self.stdout), REMOTE = input.remote, NUMBER = input.number } }
}

wait "pull" {
  description = "Read the pull request"
  script      = "${local.github}gh pr view \"$NUMBER\" --json url,state,headRefName,baseRefName,isCrossRepository"
  env         = data.github
  every       = input.every
  timeout     = "2h"
  output = object({
    url               = string
    state             = string
    headRefName       = string
    baseRefName       = string
    isCrossRepository = bool
  })

  on "not_open" {
    when     = self.output.state != "OPEN"
    to       = "fail"
    feedback = "${self.output.url} is ${lower(self.output.state)}. Give the number of one that is open."
  }
  on "fork" {
    when     = self.output.isCrossRepository
    to       = "fail"
    feedback = "${self.output.url} comes from a fork. This workflow takes only the repository's own branches."
  }
}

code "first" {
  description = "Fetch its branch"
  script      = "${local.github}fetch_branch \"$BRANCH\""
  env         = { REMOTE = input.remote, BRANCH = stage.pull.output.headRefName }
}

worktree "work" {
  base     = trimspace(stage.first.stdout)
  copy     = input.copy
  access   = input.access
  writable = input.writable
}

code "setup" {
  run            = ["sh", "-c", input.setup]
  ignore_changes = true
  access         = input.access
  writable       = input.writable
}

code "baseline" {
  description    = "Make sure that the check can run"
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
}

code "clock" {
  description = "Note when the wait begins"
  run         = ["date", "+%s"]
  output      = number
}

wait "checks" {
  description = "Wait for the checks"
  script      = "${local.github}${file("pull-request.d/checks.sh")}"
  env         = merge(data.github, { REPLACED = data.replaced, SETTLED = stage.clock.output + ceil(input.settle_seconds) })
  every       = input.every
  timeout     = input.timeout
  output = object({
    state  = string
    head   = string
    merge  = string
    passed = number
    failed = list(object({ name = string, link = string, description = string }))
  })

  on "merged" {
    when = self.output.state == "MERGED"
    to   = "end"
  }
  on "closed" {
    when     = self.output.state == "CLOSED"
    to       = "fail"
    feedback = "${stage.pull.output.url} has been closed."
  }
}

wait "comments" {
  description = "Read the comments of people with write access"
  script      = "${local.comments}comments"
  env         = data.github
  every       = input.every
  timeout     = "2h"
  output = list(object({
    id      = string
    thread  = string
    answers = string
    url     = string
    author  = string
    text    = string
    file    = string
    line    = optional(number)
    diff    = string
  }))
  set = {
    replies = {}
    open = {
      for thread in values({ for c in self.output : coalesce(c.thread, c.id) => c... if c.answers == "" }) :
      reverse(thread)[0].id => thread
      if !contains(self.output[*].answers, reverse(thread)[0].id) && !contains(data.no_answer, reverse(thread)[0].url)
    }
  }
}

code "compare" {
  description = "Compare the branch with its target"
  script      = "${local.github}${file("pull-request.d/compare.sh")}"
  env         = { REMOTE = input.remote, BRANCH = stage.pull.output.headRefName, TARGET = stage.pull.output.baseRefName }
  output      = object({ head = string, base = string, behind = bool })
  next        = "end"

  # A busy target moves faster than checks run. So after the first push it is merged in only if GitHub insists.
  set = {
    merging = self.output.behind && (data.replaced == "" || contains(["BEHIND", "DIRTY"], stage.checks.output.merge))
  }

  on "stale" {
    when = self.output.head != stage.checks.output.head || (stage.checks.output.merge == "DIRTY" && !self.output.behind)
    to   = "clock"
    max  = 20
  }
  on "work" {
    when = data.merging || stage.checks.output.failed != [] || length(data.open) > 0
    to   = "update"
    max  = input.rounds
  }
  on "unchecked" {
    when     = stage.checks.output.passed == 0 && input.expect_checks
    to       = "clock"
    max      = 1
    feedback = <<-TEXT
      No check has passed on ${substr(self.output.head, 0, 12)}. A repository without CI needs the input expect_checks=false.
    TEXT
  }
}

code "update" {
  description = "Take the branch as it is now, and merge its target in"
  script      = "${local.no_hooks}${file("pull-request.d/update.sh")}"
  env = {
    COMMIT  = stage.compare.output.head
    TARGET  = data.merging ? stage.compare.output.base : ""
    MESSAGE = "Merge ${stage.pull.output.baseRefName} into ${stage.pull.output.headRefName}"
  }
  set = {
    conflicts = compact(split("\u0000", self.stdout))
    # A test may change only if it has a conflict, or a maintainer has commented on it.
    may_change = distinct(compact(concat(split("\u0000", self.stdout), [for thread in data.open : thread[0].file])))
  }
}

wait "logs" {
  description = "Fetch the logs of the failed jobs"
  script      = "${local.github}${file("pull-request.d/logs.sh")}"
  every       = input.every
  timeout     = "2h"
  env = merge(data.github, {
    # The first five will do, since the jobs of a matrix tend to fail alike.
    JOBS = join(" ", flatten([
      for i, check in stage.checks.output.failed : regexall("/actions/runs/[0-9]+/job/([0-9]+)", check.link) if i < 5
    ]))
  })
}

subflow "protected" {
  source = "pull-request.d/protected.hcl"
  input = {
    check      = input.check
    protect    = input.protect
    may_change = [for file in data.may_change : "/${replace(file, local.special, "\\$0")}"]
  }
}

# protect_existing covers only the tests that were there when the run began.
code "arrived" {
  description = "List the tests that were added to the branch meanwhile"
  for_each = {
    added = ["diff", "-z", "--cached", "--name-only", "--relative", "--no-renames", "--diff-filter=A", stage.work.base]
    tests = concat(
      ["ls-files", "-z", "--cached", "--ignored"],
      [for pattern in stage.protected.result.existing : "--exclude=${pattern}" if !startswith(pattern, "!")],
    )
  }
  run = concat(["git"], each.value)
  set = {
    arrived = [
      for file in setintersection(split("\u0000", self.added.stdout), split("\u0000", self.tests.stdout)) :
      "/${replace(file, local.special, "\\$0")}" if file != ""
    ]
  }
}

agent "address" {
  # A merge without conflicts needs no agent, unless it breaks the check.
  when    = data.conflicts != [] || stage.checks.output.failed != [] || length(data.open) > 0 || self.feedback != ""
  runtime = input.runtime
  model   = input.model
  prompt  = file("pull-request.d/address.md")
  context = {
    "The pull request's changes" = "git diff ${stage.compare.output.base}...${stage.compare.output.head}"
    "Check command"              = input.check
    Conflicts                    = data.conflicts
    "Failed checks"              = stage.checks.output.failed
    Logs                         = stage.logs.stdout
    "May change"                 = data.may_change
    Comments = [
      for id, thread in data.open : {
        id       = id
        file     = thread[0].file
        line     = thread[0].line
        diff     = thread[0].diff
        comments = [for comment in thread : "${comment.author}: ${comment.text}"]
      }
    ]
  }
  protect          = concat(data.arrived, stage.protected.result.always)
  protect_existing = stage.protected.result.existing
  output           = object({ subject = string, summary = string, replies = list(object({ id = string, text = string })) })
  access           = input.access
  writable         = input.writable

  set = {
    replies = {
      for id in keys(data.open) : id => trimspace(join("\n\n", [for r in self.output.replies : r.text if r.id == id]))
      if contains(self.output.replies[*].id, id)
    }
  }
}

gate "answered" {
  accept = alltrue([
    for id, thread in data.open : thread[0].file == "" ? can(data.replies[id]) : lookup(data.replies, id, "") != ""
  ])
  feedback = "Give a reply for each of these, with a text for those on the code: ${join(", ", keys(data.open))}"
  back_to  = "address"
  max      = 2
}

gate "resolved" {
  when     = data.conflicts != []
  script   = <<-SH
    cd "$(git rev-parse --show-toplevel)"
    if git diff --no-color --ignore-submodules --diff-filter=U | grep -E '^[+]{2}(<{7}|>{7}) '; then exit 1; fi
  SH
  feedback = "There are still conflict markers in: ${join(", ", data.conflicts)}"
  back_to  = "address"
  max      = 2
  access   = input.access
}

gate "check" {
  run             = ["sh", "-c", input.check]
  discard_changes = true
  back_to         = "address"
  max             = 3
  access          = input.access
  writable        = input.writable
}

code "merge" {
  description = "Commit the resolved conflicts"
  when        = data.conflicts != []
  script      = <<-SH
    ${local.no_hooks}
    git rev-parse --quiet --verify MERGE_HEAD || exit 0
    cd "$(git rev-parse --show-toplevel)"
    git diff --ignore-submodules --name-only -z --diff-filter=U | git update-index --remove -z --stdin
    git commit --quiet --no-edit --cleanup=strip
  SH
}

commit "commit" {
  message  = try("${stage.address.output.subject}\n\n${stage.address.output.summary}", "Update the branch")
  back_to  = "address"
  max      = 2
  access   = input.access
  writable = input.writable
}

subflow "push" {
  when   = stage.commit.commit != stage.compare.output.head
  source = "pull-request.d/push.hcl"
  input = {
    remote   = input.remote
    branch   = stage.pull.output.headRefName
    commit   = stage.commit.commit
    from     = stage.compare.output.head
    access   = input.access
    writable = input.writable
  }
  set = { replaced = self.result ? stage.compare.output.head : data.replaced }

  # Somebody else has pushed meanwhile, so the round is done again on top of that.
  on "overtaken" {
    when = !self.result
    to   = "clock"
  }
}

# The replies follow the push, so that what they say is true when it is read.
wait "reply" {
  script  = "${local.comments}${file("pull-request.d/reply.sh")}"
  env     = data.github
  every   = input.every
  timeout = "2h"
  next    = "clock"
  stdin = join("", [
    for id, thread in data.open : format(
      "%s %s %s\n",
      id,
      (thread[0].file == ""
        ? "issues/${input.number}/comments"
        : "pulls/${input.number}/comments/${thread[0].thread}/replies"
      ),
      jsonencode({ body = templatefile("pull-request.d/reply.md", {
        comment = reverse(thread)[0]
        text    = substr(data.replies[id], 0, 30000)
        commit  = stage.commit.commit
      }) }),
    ) if data.replies[id] != ""
  ])
  set = { no_answer = concat(data.no_answer, [for id, text in data.replies : data.open[id][0].url if text == ""]) }

  # A resume looks at the checks again, so you can run a flaky one again first.
  on "stuck" {
    when     = stage.checks.output.failed != [] && stage.commit.commit == stage.compare.output.head
    to       = "clock"
    max      = 1
    feedback = <<-TEXT
      These checks fail, and nothing has been changed: ${join(", ", stage.checks.output.failed[*].name)}
      ${try(stage.address.output.summary, "")}
    TEXT
  }
}
