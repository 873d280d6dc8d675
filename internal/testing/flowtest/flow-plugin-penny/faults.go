package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// fault takes the first line from the file "faults.MODEL", if there is one, and acts on it. The line is a kind of
// failure, which a limit's duration may follow, or "hang", "think" with a duration, or "ok".
func fault(ctx context.Context, request sdk.Request, emit func(sdk.Event)) error {
	dir := cmp.Or(request.Getenv("PENNY_FAULTS_DIR"), request.Dir)
	file := filepath.Join(dir, strings.TrimSuffix("faults."+request.Model, "."))
	script, _ := os.ReadFile(file) // without the file, all goes well
	line, rest, _ := strings.Cut(string(script), "\n")
	if line == "" {
		return nil
	}
	if err := os.WriteFile(file, []byte(rest), 0o644); err != nil {
		return err
	}
	kind, argument, _ := strings.Cut(line, " ")
	duration, _ := time.ParseDuration(argument)
	switch kind {
	case "ok":
		return nil
	case "hang":
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			emit(sdk.Warning{Message: "no reply; trying again"}) // This is no sign of life.
		}
		return ctx.Err()
	case "think":
		for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
			emit(sdk.Alive{})
		}
		return ctx.Err()
	}
	failure := &sdk.Failure{Kind: sdk.FailureKind(kind), Message: "as scripted"}
	if duration > 0 {
		failure.ResetsAt = time.Now().Add(duration)
	}
	emit(sdk.Usage{CostUSD: new(0.0)})
	return failure
}
