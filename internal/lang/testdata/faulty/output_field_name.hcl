workflow "w" {}
profile "p" {
  runtime = "claude"
  access  = "read"
}
agent "a" {
  profile = "p"
  prompt  = "Measure it."
  output  = object({ größe = number }) # error: can refuse the name "größe"
}
agent "b" {
  profile = "p"
  prompt  = "Measure it."
  output  = list(object({ parts = map(object({ "part name" = string })) })) # error: "part name"
}
agent "c" {
  profile = "p"
  prompt  = "Measure it."
  output  = object({ a234567890123456789012345678901234567890123456789012345678901234x = bool }) # error: 1 to 64
}
agent "d" {
  profile = "p"
  prompt  = "Measure it."
  output  = object({ "Size_2.x-y" = enum("groß", "klein") })
}
code "e" {
  run    = ["measure"]
  output = object({ größe = number })
}
