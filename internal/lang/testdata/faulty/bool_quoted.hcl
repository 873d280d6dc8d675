workflow "bool_quoted" {}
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
  accept = stage.review.output.passed == "true" # error: Leave out the quotes
}
