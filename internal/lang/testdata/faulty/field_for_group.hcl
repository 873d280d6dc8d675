workflow "field_for_group" {}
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
  stdin = ({ for f in stage.review.output.findings : f.level => f... })["low"][0].flie # error: Did you mean "file"?
}
