workflow "w" {}
input "path" {}
data "quick" { type = bool }
locals {
  test   = "make test | tail"
  built  = fileexists("out/app") # error: evaluated once, at launch
  given  = fileexists(input.path) # error: evaluated once, at launch
  ready  = local.given
  checks = { limit = 3, done = fileexists("done") }
}
code "work" {}

gate "a" { script = "make test 2>&1 | tee log" } # error: "| tee" hides a failure
gate "b" { run = ["sh", "-c", local.test, "sh", run.dir] } # error: "| tail" hides a failure
gate "c" { script = data.quick ? "make lint || true" : "make test" } # error: exits with 0 even if
gate "d" { run = ["bash", "-o", "pipefail", "-c", local.test] }
code "e" { script = local.test }

gate "f" { accept = fileexists("report.md") } # error: start the path with "${run.dir}/"
gate "g" { accept = stage.work.ok && !fileexists("${path.workflow}/failed") } # error: call of fileexists
gate "h" { accept = length(fileset("out", "*.png")) > 0 } # error: call of fileset
gate "i" { accept = contains(fileset("out", "*"), stage.work.stdout) } # error: If the files beside the workflow
gate "j" { accept = try(jsondecode(file("verdict.json")).ok, false) } # error: call of file
gate "k" { accept = alltrue([stage.work.ok, local.built]) }
gate "l" { accept = local.ready }

gate "m" { accept = fileexists("${run.dir}/report.md") && fileexists(input.path) }
gate "n" { accept = stage.work.stdout == try(file("expected.txt"), "") }
gate "o" { accept = alltrue([for name in fileset("cases", "*") : fileexists("${run.dir}/out/${name}")]) }
gate "p" { accept = contains(fileset("${path.workflow}/cases", "*"), stage.work.stdout) }
gate "q" { accept = local.checks.limit > 2 && stage.work.ok }
