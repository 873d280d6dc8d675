# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "each check sends the work back once" {
  workflow = "fix.hcl"
  input    = { task = "The parser drops the last line.", check = "true" }

  mock "reproduce" { output = { summary = "TestLastLine", possible = true } }
  mock "red" { exit_code = 0 }
  mock "red" { error = "TestLastLine fails" }
  mock "implement" { output = { summary = "Nothing to do.", possible = true } }
  mock "implement" {
    output  = { summary = "It was off by one.", possible = true }
    changes = { files = ["parse.go"], diff = "+i <= n" }
  }
  mock "tests" { exit_code = 1 }
  mock "tests" { exit_code = 0 }
  mock "review" { output = { verdict = "revise", findings = ["Handle an empty file."] } }
  mock "review" { output = { verdict = "approve", findings = [] } }

  assert {
    condition     = alltrue([for name, edge in run.corrections : edge.count == 1 if name != "reproduce.rewrites"])
    error_message = "Each edge should be taken once."
  }
  assert {
    condition     = run.present == "It was off by one."
    error_message = "The fix should end with its summary."
  }
}

test "a reproduction that rewrites a test needs a person" {
  workflow = "fix.hcl"
  input    = { task = "The total is off by one.", check = "true" }
  files    = { "total.test" = "want 42\n" }

  mock "reproduce" {
    output  = { summary = "The test was wrong.", possible = true }
    changes = { files = ["total.test"], diff = "--- a/total.test\n+++ b/total.test\n@@ -1 +1 @@\n-want 41\n+want 42\n" }
  }
  mock "red" { error = "got 41" }
  mock "implement" {
    output  = { summary = "It is 42 now.", possible = true }
    changes = { files = ["total"], diff = "+42" }
  }
  mock "review" { output = { verdict = "approve", findings = [] } }
  mock "consent" { accepted = false }

  assert {
    condition     = run.status == "failed" && run.stage == "consent" && data.doubtful == ["-want 41"]
    error_message = "A person should be asked about the line that was removed, and be able to refuse."
  }
}

test "tests that fail already need no new one first" {
  workflow = "fix.hcl"
  input    = { task = "The tests fail.", check = "echo no database; false" }

  mock "implement" { output = { summary = "They need a database.", possible = false } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "They need a database.")
    error_message = "The agent should be able to give up."
  }
}

test "a bug that cannot be reproduced is not fixed" {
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

test "a check that the sandbox denies is found before any agent" {
  workflow = "fix.hcl"
  input    = { task = "Greet.", check = "true" }

  mock "baseline" {
    exit_code = 1
    denied    = "/opt/tool"
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "/opt/tool. Add it or its folder")
    error_message = "The run should name the path and the input."
  }
}

test "a check that passes only outside the sandbox is no bug" {
  workflow = "fix.hcl"
  input    = { task = "Greet.", check = "true" }

  mock "baseline" { exit_code = 1 }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "not in the sandbox")
    error_message = "The run should fail before any agent."
  }
}
