workflow "part" { result = stage.make.stdout }

input "text" {}
locals { note = file("note.sh") }

code "make" {
  env    = { VISIT = self.visit, TEXT = input.text }
  script = "${local.note} nohup sleep 600 & printf %s-%s $TEXT $VISIT"
}

gate "check" {
  env      = { VISIT = self.visit }
  script   = "${local.note} test $VISIT != 1"
  feedback = "once more"
  back_to  = "make"
  max      = 1
}
