workflow "subflow_result" {
  result = stage.s.result.twcie # error: Did you mean "twice"?
}
subflow "s" {
  source = "../sound/double.hcl"
  input  = { n = 1 }
}
