test "the judge picks among those that passed, and is corrected if it does not" {
  workflow = "best-of-three.hcl"
  input    = { task = "Do nothing.", check = "true" }

  mock "attempts.work" { text = "Done." }
  mock "attempts[\"codex\"].work" { error = "rate limit" }
  mock "judge" { output = { winner = "codex", reason = "A guess." } }
  mock "judge" { output = { winner = "pi", reason = "It is the simplest." } }

  assert {
    condition     = run.result.branch == stage.attempts["pi"].result.branch && run.result.failed == ["codex"]
    error_message = "The winner's branch should be the result."
  }
}

test "the run fails if no attempt passes" {
  workflow = "best-of-three.hcl"
  input    = { task = "Do the impossible.", check = "false" }

  mock "attempts.work" { text = "Done." }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "no correction left")
    error_message = "The run should fail, and say why."
  }
}
