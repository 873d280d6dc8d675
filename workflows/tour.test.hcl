# flow test runs this. A mock answers for the agent; the gate really runs.

test "a greeting that is never written is sent back three times" {
  workflow = "tour.hcl"

  mock "write" { output = { greeting = "Hello, world!" } }

  assert {
    condition     = run.status == "failed" && run.corrections["check.rejected"].count == 3
    error_message = "The gate should judge the file, not the agent's word."
  }
}
