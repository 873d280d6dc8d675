workflow "path_when" {
  result = stage.build.stdout # error: can skip "build"
}
data "wanted" { default = true }
code "build" {
  when = data.wanted
  run  = ["echo", self.visit > 1 ? self.stdout : ""] # error: has no result yet
}
code "same_data" {
  when = data.wanted
  run  = ["echo", stage.build.stdout] # error: can skip "build"
}
parallel "block" {
  when = data.wanted
  code "inner" { run = ["true"] }
}
code "always" { run = ["true"] }
code "after" {
  when = can(stage.always)
  run  = ["echo", stage.inner.stdout] # error: can skip "inner"
}
code "items" {
  for_each = [1]
  when     = each.value > 0 # error: when skips the whole stage
}
