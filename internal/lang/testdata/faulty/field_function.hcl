workflow "field_function" {}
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
  stdin = element(stage.review.output.findings, 0).flie # error: Did you mean "file"?
}
