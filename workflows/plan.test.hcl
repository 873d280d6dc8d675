# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "a rejected plan is written again" {
  workflow = "plan.hcl"
  input    = { task = "Fix the parser", check = "make test" }

  mock "plan" { text = "Rewrite the parser." }
  mock "plan" { text = "Change one line." }
  mock "person" { accepted = false }
  mock "person" { accepted = true }
  mock "implement" { text = "done" }
  mock "tests" { exit_code = 1 }
  mock "tests" { exit_code = 0 }

  assert {
    condition     = stage.plan.text == "Change one line."
    error_message = "The second plan should be the one that is carried out."
  }
}
