package host_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestKillEndsAProducerThatIsStuck(t *testing.T) {
	w, options := load(t, `workflow "w" {}
code "paint" { script = "echo ff0000 > wall.swatch" }
preview "look" {
  producer = "swatch"
  project  = "wall.swatch"
}
code "wait" { script = "touch waiting; sleep 600" }`)
	t.Setenv("SWATCH_DIR", options.Dir)
	run := start(t, w, options)
	if !flowtest.Eventually(func() bool {
		_, err := os.Stat(filepath.Join(options.Dir, "waiting"))
		return err == nil
	}) {
		t.Fatal("the run never reached its last stage")
	}
	renders, _ := os.ReadFile(filepath.Join(options.Dir, "renders"))
	producer, err := strconv.Atoi(strings.TrimSpace(string(renders)))
	if err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(producer, syscall.SIGSTOP)

	killed := time.Now()
	run.Kill()
	wait(t, run)
	if flowtest.Alive(producer) || time.Since(killed) >= proc.StopGrace {
		t.Errorf("the producer was not killed at once; the run took %v to end", time.Since(killed))
	}
}
