workflow "set_missing_field" {}
data "best" { type = object({ id = string, score = number }) }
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
  set = { best = { id = run.id } } # error: "score" is missing
}
