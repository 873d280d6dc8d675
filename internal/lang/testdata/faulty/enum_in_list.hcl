workflow "enum_in_list" {}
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
  accept = contains(stage.review.output.findings[*].level, "hihg") # error: Did you mean "high"?
}
