# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "the tests and the reviewer each send the work back" {
  workflow = "review.hcl"
  input    = { task = "Fix the parser", check = "make test" }

  mock "implement" { text = "done" }
  mock "tests" { exit_code = 1 }
  mock "tests" { exit_code = 0 }
  mock "review" { output = { findings = ["Handle an empty file."] } }
  mock "review" { output = { findings = [] } }

  assert {
    condition     = run.corrections["tests.rejected"].count == 1 && run.corrections["approved.rejected"].count == 1
    error_message = "The failure and the finding should each go back once."
  }
}
