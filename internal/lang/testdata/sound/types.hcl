workflow "types" {}
input "tier" { default = "small" }
data "count" { type = number }
locals {
  targets = [{ name = input.tier }, { name = "b", flags = ["-v"] }]
  models  = { "v1.5" = "a", small = "b" }
  none    = {}
}
code "review" {
  run = ["review"]
  output = object({
    verdict  = enum("approve", "revise")
    passed   = bool
    score    = number
    findings = list(object({ file = string, level = enum("low", "high") }))
    by_file  = map(object({ lines = number }))
  })
}
code "each" {
  for_each = toset(stage.review.output.findings[*].file)
  run      = concat(["echo", each.key, each.value], [for t in local.targets : join(" ", try(t.flags, []))])
  stdin    = "${stage.review.output.score} ${local.models[input.tier]} ${try(local.none.x, 1)}"
}
gate "judge" {
  accept = alltrue([
    try(stage.review.output.verdict, "none") != "none",
    stage.review.output.findings == [],
    stage.each["a.go"].ok,
    (stage.review.ok ? stage.review.output.verdict : input.tier) == "other",
  ])
  set = { count = trimspace(stage.review.stdout) }
}
