test "each agent makes one attempt" {
  workflow = "best-of-three.hcl"
  input    = { task = "Greet.", check = "true" }

  mock "contest.attempts.work" { output = { subject = "Greet", summary = "Done." } }
  mock "contest.attempts[2].work" {
    output  = { subject = "Greet", summary = "Done." }
    changes = { files = ["greeting"], diff = "+hello" }
  }

  assert {
    condition     = run.result.failed == ["claude", "codex"]
    error_message = "Only Pi has changed anything."
  }
}
