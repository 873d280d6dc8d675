workflow "set_type" {}
data "count" { type = number }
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
  set = { count = stage.review.output.passed } # error: Invalid data.count
}
