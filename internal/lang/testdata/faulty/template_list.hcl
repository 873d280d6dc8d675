workflow "template_list" {}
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
  stdin = "Fix ${stage.review.output.findings}." # error: join or jsonencode
}
