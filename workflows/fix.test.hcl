# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "each check sends the work back once" {
  workflow = "fix.hcl"
  input    = { task = "The parser drops the last line.", check = "true" }

  mock "reproduce" { output = { summary = "TestLastLine", possible = true } }
  mock "red" { exit_code = 0 }
  mock "red" { error = "TestLastLine fails" }
  mock "implement" { output = { summary = "It was off by one.", possible = true } }
  mock "change" { stdout = "" }
  mock "change" { stdout = "+i <= n" }
  mock "tests" { exit_code = 1 }
  mock "tests" { exit_code = 0 }
  mock "review" { output = { verdict = "revise", findings = ["Handle an empty file."] } }
  mock "review" { output = { verdict = "approve", findings = [] } }

  assert {
    condition     = alltrue([for edge in run.corrections : edge.count == 1])
    error_message = "Each edge should be taken once."
  }
  assert {
    condition     = data.failure == "TestLastLine fails" && run.present == "It was off by one."
    error_message = "The fix should start from the new test's failure, and end with its summary."
  }
}

test "tests that fail already need no new one first" {
  workflow = "fix.hcl"
  input    = { task = "The tests fail.", check = "echo no database; false" }

  mock "implement" { output = { summary = "They need a database.", possible = false } }

  assert {
    condition     = run.status == "failed" && run.stage == "implement" && strcontains(data.failure, "no database")
    error_message = "The agent should get the failure, and be able to give up."
  }
}

test "a bug that cannot be reproduced is not mended" {
  workflow = "fix.hcl"
  input    = { task = "It feels slow.", check = "true" }

  mock "reproduce" { output = { summary = "It is fast.", possible = false } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "It is fast.")
    error_message = "The run should fail with the agent's reason."
  }
}

test "a check that does not exist costs nothing" {
  workflow = "fix.hcl"
  input    = { task = "The parser drops the last line.", check = "./no-such-check" }

  assert {
    condition     = run.status == "failed" && run.stage == "baseline"
    error_message = "The run should fail before any agent."
  }
}
