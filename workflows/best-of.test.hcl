# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "the judge picks among those that passed, and is corrected if it does not" {
  workflow = "best-of.hcl"
  input    = { task = "Greet.", check = "true" }

  mock "attempts.work" {
    output  = { subject = "Greet", summary = "Done." }
    changes = { files = ["greeting"], diff = "+hello" }
  }
  mock "attempts[1].work" { error = "rate limit" }
  mock "attempts.commit" { accepted = false }
  mock "attempts.commit" { commit = "HEAD" }
  mock "attempts.committed" { exit_code = 1 }
  mock "attempts.committed" { exit_code = 0 }
  mock "attempts.check" { exit_code = 1 }
  mock "attempts.check" { exit_code = 0 }
  mock "judge" { output = { winner = 1, reason = "A guess." } }
  mock "judge" { output = { winner = 2, reason = "It is the simplest." } }

  assert {
    condition     = run.result.branch == stage.attempts[2].result.branch && run.result.failed == ["claude"]
    error_message = "The winner's branch should be the result."
  }
}

test "a lone survivor needs no judge, and no change does not survive" {
  workflow = "best-of.hcl"
  input    = { task = "Greet.", check = "true", runtimes = ["claude", "pi"] }

  mock "attempts.work" { output = { subject = "Greet", summary = "Done." } }
  mock "attempts[1].work" {
    output  = { subject = "Greet", summary = "Done." }
    changes = { files = ["greeting"], diff = "+hello" }
  }

  assert {
    condition     = run.result.branch == stage.attempts[1].result.branch && run.result.failed == ["claude"]
    error_message = "The attempt that changed something should win."
  }
}

test "an agent that has reached its limit is not waited for" {
  workflow = "best-of.hcl"
  input    = { task = "Greet.", check = "true", runtimes = ["claude", "codex"] }

  mock "attempts.work" {
    output  = { subject = "Greet", summary = "Done." }
    changes = { files = ["greeting"], diff = "+hello" }
  }
  mock "attempts[1].work" {
    failure   = "rate_limit"
    resets_in = "2h"
  }
  mock "attempts[1].work" {
    output  = { subject = "Greet", summary = "Only after the limit has ended." }
    changes = { files = ["greeting"], diff = "+hello" }
  }

  assert {
    condition     = run.result.branch == stage.attempts[0].result.branch && run.result.failed == ["codex"]
    error_message = "The other attempt should win at once."
  }
}

test "the run fails if no attempt passes" {
  workflow = "best-of.hcl"
  input    = { task = "Do the impossible.", check = "false", attempts = 2 }

  mock "attempts.work" {
    output  = { subject = "Greet", summary = "Done." }
    changes = { files = ["greeting"], diff = "+hello" }
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "no correction left")
    error_message = "The run should fail, and say why."
  }
}

test "a check that does not exist costs nothing" {
  workflow = "best-of.hcl"
  input    = { task = "Greet.", check = "./no-such-check" }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "cannot run the check")
    error_message = "The run should fail before any agent."
  }
}

test "a check that the sandbox denies is found before any agent" {
  workflow = "best-of.hcl"
  input    = { task = "Greet.", check = "true" }

  mock "attempts.baseline" {
    exit_code = 1
    denied    = "/opt/tool"
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "/opt/tool. Add it or its folder")
    error_message = "The run should name the path and the input."
  }
}
