test "a traceback and a finding each go back, and the approved scene is saved" {
  workflow = "blender-scene.hcl"
  input    = { task = "A red teapot." }
  files    = { "lit.gif" = "GIF89a lit", "front.gif" = "GIF89a front" } # the least that passes for a picture

  mock "version" { stdout = "Blender 4.2.1 LTS\n" }
  mock "write" { output = { summary = "A teapot on a table.", possible = true } }
  mock "build" { exit_code = 1 }
  mock "build" { exit_code = 0 }
  mock "shot" { images = ["lit.gif"] }
  mock "views" { images = ["front.gif"] }
  mock "critic" { output = { seen = "A blue teapot.", findings = ["Make it red."] } }
  mock "critic" { output = { seen = "A red teapot.", findings = [] } }
  mock "save" { stdout = "scene.blend" }

  assert {
    condition     = run.corrections["build.rejected"].count == 1 && run.corrections["approved.rejected"].count == 1
    error_message = "The traceback and the finding should each go back once."
  }

  assert {
    condition     = run.result.blend == "scene.blend" && run.result.images == ["lit.gif", "front.gif"]
    error_message = "The result should name the scene and all its pictures."
  }
}

test "running out of revisions fails, and says where the work is" {
  workflow = "blender-scene.hcl"
  input    = { task = "A red teapot.", script = "teapot.py", revisions = 1 }

  mock "version" { stdout = "Blender 4.2.1 LTS\n" }
  mock "write" { output = { summary = "A teapot.", possible = true } }
  mock "build" { exit_code = 0 }
  mock "shot" {
    bundle_dir = "previews/last"
    warnings   = ["The scene has no camera."]
  }
  mock "views" {}
  mock "critic" { output = { seen = "A blue teapot.", findings = ["Make it red."] } }

  assert {
    condition     = run.status == "failed" && run.exceeded == "approved.rejected" && !can(stage.save)
    error_message = "A scene that is not approved should fail the run, and not be saved."
  }

  assert {
    condition = alltrue([
      for part in ["Make it red.", "no camera", "teapot.py", "draft.blend", "previews/last"] :
      strcontains(run.error, part)
    ])
    error_message = "The failure should say what is wrong, and where the script, the draft and the pictures are."
  }
}

test "a script that never builds is never rendered" {
  workflow = "blender-scene.hcl"
  input    = { task = "A red teapot." }

  mock "version" { stdout = "Blender 4.2.1 LTS\n" }
  mock "write" { output = { summary = "A teapot.", possible = true } }
  mock "build" { exit_code = 1 }

  assert {
    condition     = run.status == "failed" && run.exceeded == "build.rejected" && !can(stage.shot)
    error_message = "The run should fail at the build."
  }
}

test "an impossible task fails with the agent's reason" {
  workflow = "blender-scene.hcl"
  input    = { task = "Our logo, from logo.svg." }

  mock "version" { stdout = "Blender 4.2.1 LTS\n" }
  mock "write" { output = { summary = "There is no logo.svg.", possible = false } }

  assert {
    condition     = run.status == "failed" && strcontains(run.error, "There is no logo.svg.")
    error_message = "The run should fail, and say why."
  }
}
