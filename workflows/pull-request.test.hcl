# flow test runs this. Mocks stand in for agents and for GitHub, so it spends nothing and posts nothing.

test "everything is sent back once, and it ends green" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" { output = { state = "OPEN", head = "old", merge = "CLEAN", passed = 1, failed = [] } }
  mock "checks" {
    output = {
      state = "OPEN", head = "a", merge = "UNSTABLE", passed = 0, failed = [{ name = "test", link = "", description = "" }]
    }
  }
  mock "checks" {
    output = {
      state = "OPEN", head = "a", merge = "UNSTABLE", passed = 0, failed = [{ name = "test", link = "", description = "" }]
    }
  }
  mock "checks" { output = { state = "OPEN", head = "b", merge = "CLEAN", passed = 1, failed = [] } }
  mock "comments" {
    output = [{ id = "line-1", thread = "1", answers = "", url = "", author = "a", text = "Why?", file = "greet", diff = "" }]
  }
  mock "comments" {
    output = [{ id = "line-1", thread = "1", answers = "", url = "", author = "a", text = "Why?", file = "greet", diff = "" }]
  }
  mock "comments" {
    output = [{ id = "line-1", thread = "1", answers = "", url = "", author = "a", text = "Why?", file = "greet", diff = "" }]
  }
  mock "comments" {
    output = [
      { id = "line-1", thread = "1", answers = "", url = "", author = "a", text = "Why?", file = "greet", diff = "" },
      { id = "line-2", thread = "1", answers = "line-1", url = "", author = "b", text = "So.", file = "greet", diff = "" },
    ]
  }
  mock "compare" { output = { head = "a", base = "main", behind = true } }
  mock "compare" { output = { head = "a", base = "main", behind = true } }
  mock "compare" { output = { head = "a", base = "main", behind = true } }
  mock "compare" { output = { head = "b", base = "main", behind = false } }
  mock "update" { stdout = "greet\u0000" }
  mock "logs" { stdout = "FAIL" }
  mock "address" { output = { subject = "Fix", summary = "It is fixed.", replies = [] } }
  mock "address" { output = { subject = "Fix", summary = "It is fixed.", replies = [{ id = "line-1", text = "So." }] } }
  mock "resolved" { exit_code = 1 }
  mock "resolved" {}
  mock "check" { exit_code = 1 }
  mock "check" {}
  mock "commit" { accepted = false }
  mock "commit" { commit = "b" }
  mock "push.hook" {}
  mock "push.push" { output = false }
  mock "push.push" { output = true }
  mock "reply" {}

  assert {
    condition     = run.result.status == "green" && run.result.commit == "b" && data.replaced == "a"
    error_message = "The commit that was pushed should be green."
  }
}

test "a merge without conflicts needs no agent" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" { output = { state = "OPEN", head = "a", merge = "CLEAN", passed = 1, failed = [] } }
  mock "checks" { output = { state = "MERGED", head = "b", merge = "CLEAN", passed = 1, failed = [] } }
  mock "comments" { output = [] }
  mock "compare" { output = { head = "a", base = "main", behind = true } }
  mock "update" {}
  mock "logs" {}
  mock "commit" { commit = "b" }
  mock "push" { result = true }
  mock "reply" {}

  assert {
    condition     = run.result.status == "merged"
    error_message = "It should end when somebody has merged the pull request."
  }
}

test "a failure that the agent does not fix is no success" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" {
    output = {
      state = "OPEN", head = "a", merge = "UNSTABLE", passed = 0, failed = [{ name = "test", link = "", description = "" }]
    }
  }
  mock "comments" { output = [] }
  mock "compare" { output = { head = "a", base = "main", behind = false } }
  mock "update" {}
  mock "logs" {}
  mock "address" { output = { subject = "", summary = "The runner has no disk.", replies = [] } }
  mock "commit" { commit = "a" }
  mock "reply" {}

  assert {
    condition     = run.status == "failed" && run.exceeded == "reply.stuck"
    error_message = "The run should fail."
  }
}

test "no checks is not green" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" { output = { state = "OPEN", head = "a", merge = "CLEAN", passed = 0, failed = [] } }
  mock "comments" { output = [] }
  mock "compare" { output = { head = "a", base = "main", behind = false } }

  assert {
    condition     = run.status == "failed" && run.exceeded == "compare.unchecked"
    error_message = "The run should fail."
  }
}

test "a repository may have no checks" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true", expect_checks = false }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" { output = { state = "OPEN", head = "a", merge = "CLEAN", passed = 0, failed = [] } }
  mock "comments" { output = [] }
  mock "compare" { output = { head = "a", base = "main", behind = false } }

  assert {
    condition     = run.result.status == "unchecked" && strcontains(run.present, "has no checks")
    error_message = "It should say that nothing was checked."
  }
}

test "it stops when somebody closes the pull request" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "checks" { output = { state = "CLOSED", head = "a", merge = "CLEAN", passed = 0, failed = [] } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "has been closed")
    error_message = "The run should fail."
  }
}

test "a merged pull request is refused" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "MERGED", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "is merged")
    error_message = "The run should fail."
  }
}

test "a fork's code is not run" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = true }
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "comes from a fork")
    error_message = "The run should fail."
  }
}

test "a check that does not exist costs nothing" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "./no-such-check" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }

  assert {
    condition     = run.status == "failed" && run.stage == "baseline"
    error_message = "The run should fail before any agent."
  }
}

test "a check that the sandbox denies costs nothing" {
  workflow = "pull-request.hcl"
  input    = { number = 8, check = "true" }

  mock "repository" { stdout = "https://example.com\n" }
  mock "pull" {
    output = { url = "pull/8", state = "OPEN", headRefName = "greet", baseRefName = "main", isCrossRepository = false }
  }
  mock "first" { stdout = "HEAD" }
  mock "baseline" {
    exit_code = 1
    denied    = "/opt/tool"
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "/opt/tool. Add it or its folder")
    error_message = "The run should name the path and the input."
  }
}
