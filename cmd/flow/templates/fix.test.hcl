# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "a failing test is corrected" {
  workflow = "fix.hcl"
  input    = { task = "Fix the parser", check = "make test" }

  mock "implement" { text = "done" }
  mock "tests" { exit_code = 1 }
  mock "tests" { exit_code = 0 }

  assert {
    condition     = run.corrections["tests.rejected"].count == 1
    error_message = "The failure should go back once."
  }
}

test "tests that never pass fail the run" {
  workflow = "fix.hcl"
  input    = { task = "Fix the parser", check = "make test" }

  mock "implement" { text = "done" }
  mock "tests" { exit_code = 1 }

  assert {
    condition     = run.status == "failed" && run.corrections["tests.rejected"].count == 3
    error_message = "The run should give up after three corrections."
  }
}
