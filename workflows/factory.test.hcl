# flow test runs this. Mocks stand in for agents, so it spends nothing. They change
# no file, so the stages that look for changes are mocked too, unless that is the point.

test "everything is sent back once, and a pull request is opened" {
  workflow = "factory.hcl"
  input    = { issue = "#7", check = "true", push = true, follow = true }
  files    = { "greet.test" = "", "other.test" = "" }

  mock "issue" { stdout = "{\"texts\": [\"Greet\", [\"By name.\"]], \"url\": \"https://example.com/issues/7\"}" }
  mock "repository" { stdout = "https://example.com\n" }
  mock "target" { stdout = "main\n" }
  mock "spec" { output = { feasible = true, title = "Greet", spec = "Say hello." } }
  mock "spec" {
    output = { feasible = true, title = "Greet by name", spec = "Say hello, by name.", may_change = ["greet.test"] }
  }
  mock "approval" { accepted = false }
  mock "approval" { feedback = "In French." }
  mock "plan" { output = { tasks = [] } }
  mock "plan" { output = { tasks = [{ title = "Greet", details = "" }, { title = "Document it", details = "" }] } }

  mock "tasks[0].implement" { output = { status = "done", subject = "Greet", summary = "It greets." } }
  mock "tasks[0].implement" {
    output  = { status = "done", subject = "Greet", summary = "It greets." }
    changes = { files = ["greet"], diff = "+hello" }
  }
  mock "tasks[0].check" { exit_code = 1 }
  mock "tasks[0].check" { exit_code = 0 }
  mock "tasks[0].commit" { accepted = false }
  mock "tasks[0].commit" {}
  mock "tasks[1].implement" { output = { status = "unnecessary", subject = "Greet", summary = "The README has it." } }

  mock "built" { stdout = "greet\u0000greet.test\u0000" }
  mock "review[\"spec\"]" {
    output = { findings = [{ severity = "minor", place = "README:1", problem = "It is terse.", remedy = "Say more." }] }
  }
  mock "review[\"correctness\"]" {
    output = { findings = [{ severity = "blocking", place = "greet:1", problem = "No name.", remedy = "Add it." }] }
  }
  mock "review[\"correctness\"]" { output = { findings = [] } }
  mock "fix.implement" {
    output  = { status = "done", subject = "Greet", summary = "It has the name now." }
    changes = { files = ["greet"], diff = "+hello, $name" }
  }
  mock "release" { accepted = false }
  mock "release" {}
  mock "push.push" { output = true }
  mock "publish" { stdout = "https://example.com/pull/8\n" }
  mock "follow" { result = { url = "https://example.com/pull/8", status = "green", commit = "HEAD", no_answer = [] } }

  assert {
    condition     = run.result.pull_request == "https://example.com/pull/8" && run.result.title == "Greet by name"
    error_message = "The pull request should be for the approved spec."
  }
  assert {
    condition     = data.issue == "Greet\n\nBy name." && run.corrections["reviewed.rejected"].count == 1
    error_message = "The issue should come from GitHub, and only the blocking finding should go back."
  }
  assert {
    condition     = data.guarded == ["greet.test"] && run.corrections["release.rejected"].count == 1
    error_message = "A person should be asked before the push, and told of the test that changed."
  }
  assert {
    condition = alltrue([
      for part in ["Closes https://example.com/issues/7", "no change was needed", "In French.", "$ true", "$0.00"] :
      strcontains(file(run.result.description), part)
    ])
    error_message = "The description should hold the issue, the tasks, the approval, the evidence and the cost."
  }
}

test "without push it leaves a branch, and approval can be waived" {
  workflow = "factory.hcl"
  input    = { issue = "issue.md", check = "false", check_first = false, approve_spec = false }
  files    = { "issue.md" = "Make the check pass." }

  mock "spec" { output = { feasible = true, title = "Pass", spec = "It passes." } }
  mock "plan" { output = { tasks = [{ title = "Pass", details = "" }] } }
  mock "tasks" { result = { subject = "Pass", summary = "It does.", changed = true } }
  mock "built" { stdout = "pass" }
  mock "review" { output = { findings = [] } }
  mock "evidence.setup" { exit_code = 1 }
  mock "evidence.setup" { exit_code = 0 }
  mock "evidence.check" { exit_code = 1 }
  mock "evidence.check" { exit_code = 0 }
  mock "fix" { result = { subject = "Stop ignoring lib", summary = "It was ignored.", changed = true } }

  assert {
    condition     = data.issue == "Make the check pass." && run.result.pull_request == null
    error_message = "The issue should come from its file, and nothing should be published."
  }
  assert {
    condition     = strcontains(run.present, run.result.branch)
    error_message = "It should say where the work is."
  }
}

test "a commit that comes after the check is reviewed and checked too" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "true", approve_spec = false }

  mock "spec" { output = { feasible = true, title = "Greet", spec = "Say hello." } }
  mock "plan" { output = { tasks = [{ title = "Greet", details = "" }] } }
  mock "tasks" { result = { subject = "Greet", summary = "It does.", changed = true } }
  mock "settled" { accepted = false }
  mock "fix" { result = { subject = "Tidy", summary = "The hook is content.", changed = true } }
  mock "settled" { commit = "HEAD" }
  mock "built" { stdout = "greet" }
  mock "review" { output = { findings = [] } }
  mock "evidence" { result = { stale = true, passed = true, failure = "", ending = "" } } # as after a resume
  mock "evidence" { result = { stale = false, passed = true, failure = "", ending = "" } }
  mock "head" { stdout = "another" }
  mock "head" { stdout = "HEAD" }

  assert {
    condition     = run.corrections["head.moved"].count == 1
    error_message = "The run should go round again."
  }
}

test "a branch of the same name is not overwritten" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "true", approve_spec = false, push = true }

  mock "repository" {}
  mock "target" {}
  mock "spec" { output = { feasible = true, title = "Greet", spec = "Say hello." } }
  mock "plan" { output = { tasks = [{ title = "Greet", details = "" }] } }
  mock "tasks" { result = { subject = "Greet", summary = "It does.", changed = true } }
  mock "built" { stdout = "greet" }
  mock "review" { output = { findings = [] } }
  mock "evidence" { result = { stale = false, passed = true, failure = "", ending = "" } }
  mock "push" { result = false }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "with other commits")
    error_message = "The run should fail, and open nothing."
  }
}

test "no change is not done" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "true", approve_spec = false }

  mock "spec" { output = { feasible = true, title = "Greet", spec = "Say hello." } }
  mock "plan" { output = { tasks = [{ title = "Greet", details = "" }] } }
  mock "tasks.implement" { output = { status = "unnecessary", subject = "Greet", summary = "It is polite enough." } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "Nothing has changed")
    error_message = "The run should fail."
  }
}

test "a blocked task stops the run" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "true", approve_spec = false }

  mock "spec" { output = { feasible = true, title = "Greet", spec = "Say hello." } }
  mock "plan" { output = { tasks = [{ title = "Greet", details = "" }] } }
  mock "tasks.implement" { output = { status = "blocked", subject = "", summary = "There is no terminal." } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "There is no terminal.")
    error_message = "The run should fail with the agent's reason."
  }
}

test "an issue that cannot be built stops at the spec" {
  workflow = "factory.hcl"
  input    = { issue = "Make it nicer.", check = "true" }

  mock "spec" { output = { feasible = false, title = "", spec = "Nicer in what way?" } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "Nicer in what way?")
    error_message = "The run should fail with the agent's question."
  }
}

test "a check that does not exist costs nothing" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "./no-such-check", check_first = false }

  assert {
    condition     = run.status == "failed" && run.stage == "baseline"
    error_message = "The run should fail before any agent."
  }
}

test "a check that fails already costs nothing" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "false" }

  assert {
    condition     = run.status == "failed" && run.stage == "baseline"
    error_message = "The run should fail before any agent."
  }
}

test "a check that the sandbox denies is found before any agent" {
  workflow = "factory.hcl"
  input    = { issue = "Greet.", check = "true" }

  mock "target" {}
  mock "baseline" {
    exit_code = 1
    denied    = "/opt/tool"
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "/opt/tool. Add it or its folder")
    error_message = "The run should name the path and the input."
  }
}
