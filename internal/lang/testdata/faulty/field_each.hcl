workflow "field_each" {}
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
code "fix" {
  for_each = stage.review.output.findings
  run      = ["fix", each.value.flie] # error: Did you mean "file"?
}
