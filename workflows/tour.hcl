# A tour of flow that needs no account. An agent writes a greeting, a gate
# checks it and sends it back, and the agent fixes it.
#
# The "agent" is a stand-in: tour.d/stand-in.sh, a script that makes the same
# mistake every time. Everything else is real. With Claude Code signed in, put
# runtime = "claude" and access = "write" in the profile, and drop its options.

workflow "tour" {
  description = "Write a greeting, be corrected once, and pass."
  result      = { greeting = data.greeting, attempts = data.attempts }
  present     = "The gate accepted \"${data.greeting}\" on attempt ${data.attempts}."

  step "Prepare" { stages = ["workspace"] }
  step "Write" { stages = ["write", "check"] }
}

input "name" {
  description = "Who is greeted."
  default     = "world"

  validation {
    condition     = trimspace(input.name) != "" && !strcontains(input.name, "\n")
    error_message = "Give a name of one line."
  }
}

data "greeting" { type = string }
data "attempts" { type = number }

profile "stand_in" {
  runtime = "command"
  access  = "full"
  options {
    run = ["sh", "${path.workflow}/tour.d/stand-in.sh"]
  }
}

# Later stages work in the run's own folder, so your directory stays as it is.
code "workspace" {
  move_to = run.files
}

agent "write" {
  description = "A script stands in for the agent"
  profile     = "stand_in"
  prompt      = "Write a greeting for this name to greeting.txt."
  context     = { name = input.name }
  output      = object({ greeting = string })
  set         = { greeting = self.output.greeting, attempts = self.visit }
}

gate "check" {
  env     = { WANT = "Hello, ${input.name}!" }
  script  = "printf '%s\\n' \"$WANT\" | diff - greeting.txt"
  back_to = "write"
  max     = 3
}
