workflow "nested" {
  finally = "tidy"
  result  = { checks = stage.checks.ok, each = stage.each[*].ok, inner = stage.inner.result }
}

parallel "checks" {
  allow_failure = true
  max_parallel  = 1
  code "good" { script = "echo good" }
  code "bad" { script = "echo bad; exit 1" }
}

code "each" {
  for_each      = ["true", "false"]
  max_parallel  = 1
  run           = [each.value]
  allow_failure = true
}

gate "picky" {
  accept    = false
  feedback  = "Never."
  back_to   = "each"
  max       = 1
  exhausted = "inner"
  next      = "inner"
}

subflow "inner" { source = "inner.hcl" }

code "tidy" {}
