# flow test runs this. Mocks stand in for stages, so it spends nothing.

test "findings become one report" {
  workflow = "review.hcl"
  input    = { base = "HEAD" }

  mock "diff" { stdout = "+rm -rf $dir/" }
  mock "review" { output = { findings = [] } }
  mock "merge" {
    output = {
      summary   = "It is not ready."
      findings  = [{ severity = "blocking", place = "clean.sh:1", problem = "dir can be empty.", remedy = "set -u" }]
      dismissed = ["The name is fine."]
    }
  }

  assert {
    condition     = strcontains(run.present, "## Blocking\n\n- `clean.sh:1`") && !strcontains(run.present, "## Minor")
    error_message = "The report should list the finding under its severity."
  }
}

test "strict fails on a blocking finding" {
  workflow = "review.hcl"
  input    = { base = "HEAD", strict = true }

  mock "diff" { stdout = "+rm -rf $dir/" }
  mock "review" { output = { findings = [] } }
  mock "merge" {
    output = {
      summary   = "It is not ready."
      findings  = [{ severity = "blocking", place = "clean.sh:1", problem = "dir can be empty.", remedy = "set -u" }]
      dismissed = []
    }
  }

  assert {
    condition     = run.status == "failed" && strcontains(run.present, "dir can be empty.")
    error_message = "The run should fail with the report."
  }
}

test "an empty diff is not a clean review" {
  workflow = "review.hcl"
  input    = { base = "HEAD" }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "nothing to review")
    error_message = "The run should fail, and say why."
  }
}
