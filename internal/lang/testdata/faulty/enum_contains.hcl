workflow "enum_contains" {}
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
gate "judge" {
  accept = contains(["aprove", "revise"], stage.review.output.verdict) # error: Did you mean "approve"?
}
