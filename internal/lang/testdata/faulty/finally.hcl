workflow "finally" {
  finally = "tidy"
  resume_check {}                       # error: either run or condition
}
code "a" {
  run  = ["echo", run.status]           # error: Only the finally stage
  next = "tidy"                         # error: No edge leads to the finally stage
}
code "tidy" { next = "end" }            # error: takes no next
