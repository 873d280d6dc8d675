workflow "set_enum" {}
data "mode" { type = enum("fast", "full") }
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
  set = { mode = stage.review.output.passed ? "fast" : "flul" } # error: Expected one of
}
