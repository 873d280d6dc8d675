workflow "enum_input" {}
input "mode" { type = enum("fast", "full") }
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
  accept = input.mode == "fats" # error: Did you mean "fast"?
}
