workflow "type_run_word" {}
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
code "use" {
  run = ["echo", stage.review.output.findings] # error: got a list
}
