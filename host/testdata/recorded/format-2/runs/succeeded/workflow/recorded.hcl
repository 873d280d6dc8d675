workflow "recorded" {
  max_cost_usd = 1
  finally      = "tidy"
  result       = { name = input.name, drafts = data.drafts, size = length(stage.build.stdout) }
}

input "name" {}
data "drafts" { type = number }

code "build" { script = "printf %20000s" }

agent "write" {
  runtime = "penny"
  access  = "full"
  prompt  = file("prompt.md")
  output  = object({ continued = bool })
  set     = { drafts = self.visit }
}

gate "check" {
  accept   = data.drafts > 1
  feedback = "Once more."
  back_to  = "write"
  max      = 2
}

code "ship" { script = "if [ -e trouble ]; then . ./trouble; fi" }

gate "person" { ask = "Ship it?" }

code "tidy" {}
