# Each stage works on what the one before it gave, so that the result depends on them all.
workflow "soak" {
  finally = "tidy"
  result  = { chain = stage.last.stdout, heard = data.heard }
}

input "word" {}
input "address" { description = "A loopback address that is this run's alone." }
data "heard" { default = [] }
locals { note = file("note.sh") }

service "shout" {
  env    = { ADDRESS = input.address }
  script = "(setsid env -i TMPDIR=$TMPDIR sleep 600 &); exec socat -d -d -lf $HOME/port$PORT TCP-LISTEN:$PORT,bind=$ADDRESS,reuseaddr,fork EXEC:'tr a-z A-Z'"
  ready  = ["sh", "-c", "grep -q listening $HOME/port$PORT && rm $HOME/port$PORT"]
}

worktree "tree" {}

code "litter" {
  env    = { VISIT = self.visit, WORD = input.word }
  script = "${local.note} sleep 600 & setsid env -i TMPDIR=$TMPDIR sleep 600 & printf %s-%s $(cat committed) $WORD"
}

agent "write" {
  runtime = "penny"
  access  = "full"
  prompt  = "Write."
  output  = object({ continued = bool })
  set     = { heard = concat(data.heard, ["${self.visit} ${self.output.continued} ${self.feedback}"]) }

  retry { wait_up_to = "1s" }
}

gate "check" {
  env      = { VISIT = self.visit }
  script   = "${local.note} echo spoilt > committed; touch dropping; test $VISIT != 1"
  feedback = "not yet"
  back_to  = "write"
  max      = 1

  discard_changes = true
}

gate "person" { ask = "Good?" }

parallel "both" {
  code "large" {
    env    = { VISIT = self.visit, TEXT = stage.litter.stdout }
    script = "${local.note} yes $TEXT | head -n 20000"
  }

  subflow "parts" {
    for_each = ["a", "b"]
    source   = "part.hcl"
    input    = { text = "${each.value}-${stage.person.feedback}" }
  }
}

agent "paint" {
  runtime = "command"
  access  = "full"
  prompt  = "colour ${substr(sha256(stage.large.stdout), 0, 6)}"
  protect = ["committed", "forbidden"]

  # It breaks the protection in its first two calls, which are as many as it may.
  options {
    run = ["sh", "-c", <<-EOT
      setsid env -i TMPDIR=$TMPDIR sleep 600 &
      sed -n 's/^colour //p' | tail -n 1 > $HOME/heard
      if test -s $HOME/heard; then head -c 6 $HOME/heard > wall.swatch; fi
      echo >> $HOME/paintings
      if test $(wc -l < $HOME/paintings) -le 2; then rm committed; touch forbidden; fi
      echo painted
    EOT
    ]
  }
}

preview "look" {
  producer = "swatch"
  project  = "wall.swatch"
}

commit "save" { message = "Paint the wall" }

code "last" {
  with   = ["shout"]
  env    = { VISIT = self.visit, SERVER = "${input.address}:${service.shout.port}" }
  stdin  = join(" ", concat([stage.litter.stdout, stage.look.facts.colour], stage.parts[*].result))
  script = "${local.note} socat -t 60 - TCP:$SERVER"
}

code "tidy" {
  env    = { STATUS = run.status }
  script = "setsid sleep 600 & echo $STATUS >> $HOME/endings"
}
