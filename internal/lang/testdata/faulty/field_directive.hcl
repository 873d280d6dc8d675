workflow "field_directive" {}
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
  stdin = "%{for f in stage.review.output.findings}${f.flie}%{endfor}" # error: Did you mean "file"?
}
