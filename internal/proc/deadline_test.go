package proc

import (
	"context"
	"errors"
	"os/exec"
	"testing"
	"time"
)

func TestPatienceIsNotUsedUpWhileSuspended(t *testing.T) {
	spent := errors.New("spent")
	ctx, cancel := WithAwakeTimeout(t.Context(), 2*time.Second, spent)
	defer cancel()
	suspend := exec.CommandContext(t.Context(), "sh", "-c", "kill -STOP $PPID; sleep 2.5; kill -CONT $PPID")
	if err := suspend.Run(); err != nil {
		t.Fatal(err)
	}
	if time.Sleep(100 * time.Millisecond); ctx.Err() != nil {
		t.Error("it ran out during the suspension")
	}
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), spent) {
		t.Errorf("it ended with %v", context.Cause(ctx))
	}
}
