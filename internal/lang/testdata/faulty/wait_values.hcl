workflow "wait_values" {}
wait "checks" {
  run     = ["true"]
  output  = object({ state = enum("pending", "done") })
  every   = "2 days"                      # error: in ms, s, m, h and d
  not_yet = [0]                           # error: from 1 to 255
  until   = self.output.state != "queued" # error: never "queued"
}
