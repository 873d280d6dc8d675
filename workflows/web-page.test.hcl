test "a dead server and a finding each go back, and then the page is approved" {
  workflow = "web-page.hcl"
  input    = { task = "A landing page.", serve = "npm start" }
  files    = { "desktop.gif" = "GIF89a" } # the least that passes for a picture

  mock "curl" {}
  mock "write" { output = { summary = "Added index.html.", possible = true } }
  mock "served" { error = "the service ended with exit code 1" }
  mock "served" { images = ["desktop.gif"] }
  mock "critic" { output = { seen = "Grey on grey.", findings = ["Darken the text."] } }
  mock "critic" { output = { seen = "A landing page.", findings = [] } }

  assert {
    condition     = run.corrections["loaded.rejected"].count == 1 && run.corrections["approved.rejected"].count == 1
    error_message = "The dead server and the finding should each go back once."
  }

  assert {
    condition     = run.result.summary == "Added index.html." && run.result.images == ["desktop.gif"]
    error_message = "The result should hold the summary and the pictures."
  }
}

test "a console error fails a page that the critic likes, and the failure says where the pictures are" {
  workflow = "web-page.hcl"
  input    = { task = "A landing page.", revisions = 1, ignore = ["analytics"] }

  mock "write" { output = { summary = "Added index.html.", possible = true } }
  mock "look" {
    bundle_dir = "previews/last"
    warnings   = ["menu is not defined", "analytics.js was blocked"]
  }
  mock "critic" { output = { seen = "A landing page.", findings = [] } }

  assert {
    condition     = run.status == "failed" && run.exceeded == "approved.rejected"
    error_message = "A page with an error should never be approved."
  }

  assert {
    condition     = strcontains(run.error, "menu is not defined") && strcontains(run.error, "previews/last")
    error_message = "The failure should say what is wrong, and where the pictures are."
  }

  assert {
    condition     = !strcontains(run.error, "analytics")
    error_message = "What is ignored should not go back."
  }
}

test "an ignored error and a long page pass, and stay in the result" {
  workflow = "web-page.hcl"
  input    = { task = "A landing page.", ignore = ["analytics"] }

  mock "write" { output = { summary = "Added index.html.", possible = true } }
  mock "look" { warnings = ["analytics.js was blocked", "Cut off on phone: at 8000 pixels"] }
  mock "critic" { output = { seen = "A landing page.", findings = [] } }

  assert {
    condition     = run.corrections["approved.rejected"].count == 0 && length(run.result.warnings) == 2
    error_message = "The page should pass at once, with its warnings."
  }
}

test "a page that never loads is never judged" {
  workflow = "web-page.hcl"
  input    = { task = "A landing page." }

  mock "write" { output = { summary = "Added index.html.", possible = true } }
  mock "look" { error = "index.html does not exist" }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "index.html does not exist") && !can(stage.critic)
    error_message = "The run should fail before the critic, and say why."
  }
}

test "a server that no edit can fix fails with the agent's reason" {
  workflow = "web-page.hcl"
  input    = { task = "A landing page.", serve = "hugo server --port $PORT" }

  mock "curl" {}
  mock "write" { output = { summary = "Added a layout.", possible = true } }
  mock "write" { output = { summary = "Install hugo.", possible = false } }
  mock "served" { error = "the service ended with exit code 127" }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "Install hugo.")
    error_message = "The run should fail, and say why."
  }
}
