workflow "subflow_missing_input" {}
subflow "s" { source = "../sound/double.hcl" } # error: as n = VALUE
