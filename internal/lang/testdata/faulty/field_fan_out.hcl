workflow "field_fan_out" {
  result = [for r in stage.all : r.stdotu] # error: Did you mean "stdout"?
}
code "all" {
  for_each = ["a", "b"]
  run      = ["echo", each.value]
}
