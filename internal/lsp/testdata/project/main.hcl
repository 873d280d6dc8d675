workflow "main" {
  finally = "tidy"
  result  = stage["review"].output.verdict

  step "All" { stages = ["build", "review", "judge", "parts", "ship"] }
}

input "task" {
  description = "Say *what* to build."
}

input "runtime" {
  type    = enum("claude", "codex")
  default = "claude"
}

data "mood" {
  type = enum("calm", "very cross")
}

locals {
  limits = { tries = 3 }
}

profile "careful" {
  runtime = "claude"
  access  = "read"
}

service "web" {
  run = ["sleep", "100"]
}

agent "build" {
  runtime = input.runtime
  access  = "write"
  prompt  = templatefile("prompts/build.md", { task = input.task })
}

agent "review" {
  profile = "careful"
  prompt  = "Prüfe 😀 é ${stage.build.text}"
  output = object({
    verdict  = enum("good", "bad")
    findings = list(object({ place = string, problem = string }))
  })
}

gate "judge" {
  accept   = stage.review.output.verdict == "good"
  back_to  = "build"
  max      = local.limits.tries
  feedback = <<-TEXT
    The review says:
    ${jsonencode(stage.review.output.findings)}
  TEXT
}

subflow "parts" {
  for_each = stage.review.output.findings
  source   = "parts/part.hcl"
  input    = { place = each.value.place }
}

code "ship" {
  run  = ["sh", "${path.workflow}/ship.sh"]
  with = ["web"]
  set  = { mood = "calm" }
}

code "tidy" {
  run = ["true"]
}
