workflow "subflow_unknown_input" {}
subflow "s" {
  source = "../sound/double.hcl"
  input  = { n = 1, lable = "x" } # error: Did you mean "label"?
}
