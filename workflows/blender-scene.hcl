workflow "blender-scene" {
  description = "Build a Blender scene from a script, and revise it until a critic approves its pictures."
  # Codex and some models report no cost, so tokens limit those.
  max_cost_usd = 10
  max_tokens   = input.runtime == "claude" ? null : 5000000

  result = {
    summary = stage.write.output.summary
    script  = input.script
    blend   = stage.save.stdout
    images  = concat(stage.shot.images, stage.views.images)
    facts   = stage.shot.facts
  }
  present = <<-TEXT
    ${stage.write.output.summary}

    Script:   ${input.script}
    Scene:    ${stage.save.stdout}
    Picture:  ${stage.shot.images[0]}
    Pictures: flow previews open ${stage.shot.bundle_dir}
  TEXT

  step "Build" { stages = ["version", "write", "build"] }
  step "Render" { stages = ["shot", "views"] }
  step "Review" { stages = ["critic", "approved"] }
  step "Save" { stages = ["save"] }
}

input "task" {
  description = "The scene: what is in it, its style, and how it is seen."

  validation {
    condition     = trimspace(input.task) != ""
    error_message = "Describe the scene."
  }
}

input "script" {
  description = "The Python file that builds the scene. It is made if need be, and the .blend is saved beside it."
  default     = "scene.py"

  validation {
    condition     = can(regex("[^/\\s]\\.py$", input.script))
    error_message = "Name a .py file."
  }
}

input "references" {
  description = "Paths of pictures that the scene should resemble."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for file in input.references : trimspace(file) != ""])
    error_message = "One of the pictures has a blank path."
  }
}

input "revisions" {
  description = "How often the critic may send the scene back."
  type        = number
  default     = 4

  validation {
    condition     = input.revisions >= 1 && input.revisions == floor(input.revisions)
    error_message = "Give a whole number, 1 or more."
  }
}

input "samples" {
  description = "The samples of the lit picture, 1 to 256. More are slower and cleaner."
  type        = number
  default     = 16
}

input "access" {
  description = "What agents and the script may change. Use full only if this machine has no sandbox or is itself one."
  type        = enum("write", "full")
  default     = "write"
}

input "writable" {
  description = "More folders that they may change, such as: [\"~/.local/share/my-tool\"]"
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for folder in input.writable : trimspace(folder) != ""])
    error_message = "One of the folders has a blank name."
  }
}

input "runtime" {
  description = "The coding agent."
  default     = "claude"

  validation {
    condition     = trimspace(input.runtime) != ""
    error_message = "Name an agent, such as claude, or leave this input out."
  }
}

input "model" {
  description = "The agent's model, which must be able to see pictures. Default: the agent's own."
  default     = null

  validation {
    condition     = input.model == null || trimspace(input.model) != ""
    error_message = "Name a model, or leave this input out."
  }
}

locals {
  # The agent builds the scene as the gate does, so that it can look at it.
  build = {
    SCENE_BUILD  = "${path.workflow}/blender-scene.d/build.sh"
    SCENE_RUNNER = "${path.workflow}/blender-scene.d/build.py"
    SCENE_SCRIPT = input.script
  }
}

profile "agent" {
  runtime = input.runtime
  model   = input.model
}

code "version" {
  description = "Ask which Blender this is, since its Python API varies"
  run         = ["sh", "${path.workflow}/blender-scene.d/build.sh", "--version"]
}

agent "write" {
  description = "Write the script"
  profile     = "agent"
  prompt      = file("blender-scene.d/write.md")
  context = {
    task       = input.task
    script     = input.script
    blender    = try(regex("Blender \\d.*", stage.version.stdout), stage.version.stdout)
    references = input.references
    draft      = "${run.files}/draft.blend"
  }
  env      = local.build
  previews = ["blender"]
  attach   = self.visit == 1 ? input.references : []
  output   = object({ summary = string, possible = bool })
  access   = input.access
  writable = input.writable

  on "impossible" {
    when     = !self.output.possible
    to       = "fail"
    feedback = self.output.summary
  }
}

# Drafts are built in the run's folder, where they can replace no file of yours.
gate "build" {
  description = "Run the script in Blender"
  env         = local.build
  run         = ["sh", "${path.workflow}/blender-scene.d/build.sh"]
  back_to     = "write"
  max         = 3
  access      = input.access
  writable    = input.writable
}

preview "shot" {
  description = "Render from the scene's camera"
  producer    = "blender"
  project     = "${run.files}/draft.blend"
  recipe      = "quick"
  options { samples = input.samples }
}

# One camera hides what floats, sinks or overlaps.
preview "views" {
  description = "Render from four sides"
  producer    = "blender"
  project     = "${run.files}/draft.blend"
  recipe      = "quad"
}

agent "critic" {
  description = "Judge the pictures"
  profile     = "agent"
  access      = "read"
  fresh       = true
  prompt      = file("blender-scene.d/critic.md")
  context = {
    task             = input.task
    facts            = stage.shot.facts
    warnings         = stage.shot.warnings
    references       = input.references
    earlier_findings = try(stage.critic.output.findings, [])
  }
  attach = concat(stage.shot.images, stage.views.images, input.references)
  output = object({ seen = string, findings = list(string) })
}

# Once the revisions are spent the run fails with this feedback, and each `flow resume` grants one more.
gate "approved" {
  accept   = stage.critic.output.findings == []
  feedback = <<-TEXT
    The scene is not approved. The critic saw: ${stage.critic.output.seen}

    ${join("\n", formatlist("- %s", concat(stage.critic.output.findings, stage.shot.warnings)))}

    Script:   ${input.script}
    Draft:    ${run.files}/draft.blend
    Pictures: ${stage.shot.bundle_dir}
  TEXT
  attach   = concat(stage.shot.images, stage.views.images)
  back_to  = "write"
  max      = input.revisions
}

code "save" {
  description = "Copy the scene beside its script, under a new name if that one is taken"
  env         = { DRAFT = "${run.files}/draft.blend", NAME = trimsuffix(input.script, ".py") }
  script      = <<-SH
    blend=$NAME.blend
    if [ -e "$blend" ] && ! cmp -s -- "$DRAFT" "$blend"; then blend=$NAME-$FLOW_RUN_ID.blend; fi
    cp -- "$DRAFT" "$blend.$FLOW_RUN_ID"
    mv -- "$blend.$FLOW_RUN_ID" "$blend"
    printf %s "$blend"
  SH

  # The agent may have left a link where the copy goes.
  access   = input.access
  writable = input.writable
}
