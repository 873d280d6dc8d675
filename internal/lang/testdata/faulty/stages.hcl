workflow "stages" {
  max_cost_usd = -1           # error: above zero
  max_tokens   = 1.5          # error: a whole number of tokens
}
plugin "claude" { version = "newest" } # error: not a version constraint
code "end" {}                 # error: Reserved name
code "a" {
  run     = "go test"         # error: shell text goes in script
  timeout = 30                # error: Expected a duration
  env { X = "1" }             # error: env is an attribute
  next    = b                 # error: in quotes: "b"
}
code "b" {
  run    = []                 # error: Expected a program
  script = "true"             # error: run or script, not both
}
code "c" { stdin = "x" }      # error: neither run nor script
gate "d" {}                   # error: Gate without a test
gate "e" {                    # error: needs feedback
  accept        = true
  back_to       = "a"
  max           = 1.5         # error: whole number
  allow_failure = true        # error: not for gates
}
gate "f" {
  run       = ["true"]
  accept    = true            # error: exactly one way
  exhausted = "end"           # error: needs max
}
gate "g" {
  run     = ["true"]
  back_to = "a"
  max     = self.visit        # error: fixed at launch
}
gate "two" {
  accept = true               # error: exactly one way
  ask    = "Good?"
}
agent "h" {                   # error: An agent needs access
  runtime = "claude"
  prompt  = "x"
  options = {}                # error: options is a block
}
agent "i" {                   # error: needs prompt
  runtime = "claude"
  access  = "root"            # error: Expected one of "read", "write", "full"
  mcp "m" {}                  # error: either run or url
}
agent "j" {                   # error: One conversation on two runtimes
  runtime      = "command"
  access       = "full"
  prompt       = secret("KEY") # error: only env, headers and stdin
  conversation = "i"
}
