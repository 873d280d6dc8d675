# Runs the check in a fresh checkout of one commit, where no uncommitted or ignored file can help it.

workflow "evidence" {
  result = {
    passed = try(stage.check.ok, false)
    stale  = fileexists("${run.files}/${local.marker}")
    # For the agent that has to fix it.
    failure = stage.setup.ok ? try(stage.check.error, "") : "Its setup failed: ${stage.setup.error}"
    # For the pull request.
    ending = try(chomp(stage.ending.stdout), "")
  }

  # A check that was cut short has used its checkout, so what it says after a resume does not count.
  # It may have left a link in the marker's place.
  resume_check {
    run           = ["sh", "-c", "rm -rf \"$0\" && touch \"$0\"", "${run.files}/${local.marker}"]
    error_message = "The run's folder cannot be written."
  }
}

input "visit" {}
input "commit" {}
input "setup" {}
input "check" {}
input "access" {}
input "writable" { type = list(string) }
input "copy" { type = list(string) }

locals {
  marker = "stale-evidence-${input.visit}"
}

worktree "fresh" {
  base     = input.commit
  copy     = input.copy
  access   = input.access
  writable = input.writable
}

code "setup" {
  run            = ["sh", "-c", input.setup]
  ignore_changes = true
  allow_failure  = true
  access         = input.access
  writable       = input.writable

  on "failed" {
    when = !self.ok
    to   = "end"
  }
}

code "check" {
  run             = ["sh", "-c", input.check]
  discard_changes = true
  allow_failure   = true
  access          = input.access
  writable        = input.writable
}

code "ending" {
  description = "Take the end of its output, without colours"
  script      = <<-SH
    export LC_ALL=C # The output need not be UTF-8, and tail may split a character.
    tail -n 20 "$${LOG:-/dev/null}" | tail -c 4000 | tr -d '\r' | sed "s/$(printf '\033')\[[0-9;]*[A-Za-z]//g"
    echo "exit code $STATUS at commit $(git rev-parse --short HEAD)"
  SH
  env         = { LOG = stage.check.log, STATUS = stage.check.exit_code }
}
