# flow test runs this. Mocks stand in for the factory and for GitHub, so it spends nothing and posts nothing.

test "one failure does not stop the rest, and fails the run" {
  workflow = "backlog.hcl"
  input    = { issues = [1, 2, 3, 4, 5], check = "true", limit = 2 }

  mock "repository" {}
  mock "list" {
    output = {
      issues = [
        { number = 1, title = "Greet", url = "issues/1", open = true },
        { number = 2, title = "Wave", url = "issues/2", open = true },
        { number = 3, title = "Nod", url = "issues/3", open = false },
        { number = 4, title = "Bow", url = "issues/4", open = true },
        { number = 5, title = "Smile", url = "issues/5", open = true },
      ]
      pulls = [{ url = "pull/6", closes = "issues/2" }]
    }
  }
  mock "issue[\"1\"]" { error = "It is unclear." }
  mock "issue[\"4\"]" {
    cost_usd = 1.5
    result   = { title = "Bow", branch = "bow", worktree = "", description = "", pull_request = "pull/7" }
  }

  assert {
    condition     = data.rows[*].outcome == ["failed", "skipped", "skipped", "opened", "left"]
    error_message = "Each issue should have its outcome."
  }
  assert {
    condition     = run.status == "failed" && strcontains(run.error, "These issues failed: #1.")
    error_message = "The run should fail, and name the issue."
  }
  assert {
    condition     = can(regex("#4 +opened +\\$1.50 +Bow +pull/7\n", run.present))
    error_message = "The table should be printed all the same."
  }
}

test "there may be nothing to do" {
  workflow = "backlog.hcl"
  input    = { label = "flow", check = "true" }

  mock "repository" {}
  mock "list" { output = { issues = [], pulls = [] } }

  assert {
    condition     = run.present == "No open issue has the label flow."
    error_message = "It should say so."
  }
}
