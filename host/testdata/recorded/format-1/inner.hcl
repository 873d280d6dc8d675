workflow "inner" { result = stage.person.feedback }

code "build" { script = "if [ -e trouble ]; then . ./trouble; fi" }

gate "person" {
  ask     = "Ship it?"
  back_to = "build"
  max     = 1
}
