workflow "field_for_condition" {}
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
code "say" {
  run   = ["cat"]
  stdin = jsonencode([for f in stage.review.output.findings : f if f.levle == "low"]) # error: Did you mean "level"?
}
