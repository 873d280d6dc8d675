test "it ships" {
  workflow = "main.hcl"
  input    = { task = "greet" }

  mock "build" {}
  mock "review" { output = { verdict = "bad", findings = [] } }
  mock "review" { output = { verdict = "good", findings = [{ place = "a", problem = "b" }] } }
  mock "parts[0].fix" {}
  mock "ship" {}

  assert {
    condition = stage.review.ok && run.corrections["judge.rejected"].count == 1 && run.stage != "judge"
  }
}
