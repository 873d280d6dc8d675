workflow "graph" {}
code "a" {}
gate "b" {
  run     = ["true"]
  back_to = "a" # error: a -> b -> a could repeat for ever
}
gate "c" {      # error: Say where "c" goes when all is well
  run       = ["true"]
  back_to   = "a"
  max       = 1
  exhausted = "d"
}
code "d" {
  on "again" {
    when      = true
    to        = "d"
    max       = 1
    exhausted = "d" # error: d -> d could repeat for ever
  }
  on "always" { to = "end" }
  on "never" { to = "end" } # error: Unreachable edge
}
code "e" {}     # error: Nothing leads to "e"
