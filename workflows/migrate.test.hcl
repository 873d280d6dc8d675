# flow test runs this. Mocks stand in for stages, so it spends nothing.
# Repeated mocks answer successive visits, and the last one repeats.

test "a conflict is resolved, and what the check or a hook refuses is fixed" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "true" }

  mock "prepare.files" { stdout = "a.js\u0000b.js\u0000" }
  mock "edit.work" { output = { summary = "It needs no change.", possible = true } }
  mock "edit[\"a.js\"].work" {
    output  = { summary = "Done.", possible = true }
    changes = { files = ["a.js"], diff = "+const" }
  }
  mock "merge" { accepted = false }
  mock "merge" { merged = ["edit[\"a.js\"]"] }
  mock "resolve.work" { output = { summary = "Both are kept.", possible = true } }
  mock "finish.check" { exit_code = 1 }
  mock "finish.check" { exit_code = 0 }
  mock "finish.commit" { accepted = false }
  mock "finish.commit" { commit = "HEAD" }
  mock "finish.committed" { exit_code = 1 }
  mock "finish.committed" { exit_code = 0 }
  mock "finish.fix.work" { output = { summary = "Fixed.", possible = true } }

  assert {
    condition     = run.result == { branch = stage.prepare.result.branch, changed = ["a.js"], unchanged = ["b.js"] }
    error_message = "The result should name the branch, and tell the changed files from the others."
  }
}

test "a conflict that stays fails the run" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "true" }

  mock "prepare.files" { stdout = "a.js\u0000" }
  mock "edit.work" { output = { summary = "Done.", possible = true } }
  mock "merge" { accepted = false }
  mock "resolve.work" { output = { summary = "Resolved, honestly.", possible = true } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "merge.rejected: 3 of 3")
    error_message = "The run should fail at the bound."
  }
}

test "an agent that gives up fails the run" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "true" }

  mock "prepare.files" { stdout = "a.js\u0000" }
  mock "edit.work" { output = { summary = "It needs package.json.", possible = false } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "It needs package.json.")
    error_message = "The run should give the agent's reason."
  }
}

test "a run that changes nothing fails" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "true" }

  mock "prepare.files" { stdout = "a.js\u0000" }
  mock "edit.work" { output = { summary = "It needs no change.", possible = true } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "No file has changed")
    error_message = "An empty branch should not pass for a migration."
  }
}

test "a check that does not exist costs nothing" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "./no-such-check" }

  mock "prepare.files" { stdout = "a.js\u0000" }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "cannot run the check")
    error_message = "The run should fail before any agent."
  }
}

test "a check that the sandbox denies is found before any agent" {
  workflow = "migrate.hcl"
  input    = { task = "Use const.", files = ["*.js"], check = "true" }

  mock "prepare.files" { stdout = "a.js\u0000" }
  mock "prepare.baseline" {
    exit_code = 1
    denied    = "/opt/tool"
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "/opt/tool. Add it or its folder")
    error_message = "The run should name the path and the input."
  }
}
