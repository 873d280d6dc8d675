workflow "type_operand" {}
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
  accept = stage.review.output.findings > 0 # error: Expected a number, got a list
}
