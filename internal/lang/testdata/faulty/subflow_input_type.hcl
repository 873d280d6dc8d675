workflow "subflow_input_type" {}
subflow "s" {
  source = "../sound/double.hcl"
  input  = { n = [run.id] } # error: Expected a number, got a list
}
