// Package conformance checks that a plugin keeps the protocol's promises. It runs
// the real binary, over real gRPC. It is what flow plugin check runs, and [Test]
// runs it from a plugin's own Go test.
package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// Options say how a plugin is checked.
type Options struct {
	// Live also runs the rules that call the plugin's model, which may cost money.
	Live bool
	// Options is a JSON object, for a plugin that has required options.
	Options json.RawMessage
	// Env is the plugin's whole environment. The default is this process's.
	Env []string
	// CheckType, if set, says whether an option's type is one that workflows can write.
	CheckType func(string) error
}

// Outcome is how a rule went.
type Outcome string

// The outcomes. A rule that did not run is never passed.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// A Result is one rule's.
type Result struct {
	Rule    string  `json:"rule"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"` // unless it passed
}

// A skip is the error of a rule that does not apply.
type skip string

func (s skip) Error() string { return string(s) }

type rule struct {
	name  string
	check func(*subject, context.Context) error
}

const ruleTimeout = 5 * time.Minute

// Check runs every rule against the plugin that argv starts, and reports each result as it comes.
func Check(ctx context.Context, argv []string, options Options, report func(Result)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "flow-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	s := &subject{Options: options, argv: argv, root: root, pool: proc.NewPool(self, root)}
	defer s.pool.Close()
	if s.Env == nil {
		s.Env = os.Environ()
	}
	run := func(r rule) Result {
		inTime, cancel := context.WithTimeoutCause(ctx, ruleTimeout, fmt.Errorf("it took over %v", ruleTimeout))
		defer cancel()
		result := s.resultOf(r.name, r.check(s, inTime))
		if ctx.Err() == nil { // a rule that was interrupted has not failed
			report(result)
		}
		return result
	}

	if run(rule{"handshake", (*subject).handshake}).Outcome == Failed {
		return context.Cause(ctx) // without a description, it is not even known which rules apply
	}
	rules := runtimeRules
	if s.description.Kind == "producer" {
		rules = producerRules
		if slices.Contains(s.description.Schemes, "http") {
			rules = slices.Concat(rules, urlRules)
		}
	}
	for _, r := range slices.Concat(commonRules, rules) {
		if ctx.Err() == nil {
			run(r)
		}
	}
	return context.Cause(ctx)
}

// A subject is the plugin that is being checked.
type subject struct {
	Options
	argv []string
	root string
	pool *proc.Pool

	description launch.Description
	health      sdk.Health
	heard       []string // all that it has said, in which no secret may be
}

func (s *subject) resultOf(name string, err error) Result {
	if err == nil {
		return Result{Rule: name, Outcome: Passed}
	}
	result := Result{Rule: name, Outcome: Failed, Reason: s.withoutSecrets(err.Error())}
	if _, skipped := errors.AsType[skip](err); skipped {
		result.Outcome = Skipped
	}
	return result
}

// with starts the plugin for the length of one function.
func (s *subject) with(ctx context.Context, use func(*launch.Plugin) error, extraEnv ...string) error {
	program := launch.Program{Name: cmp.Or(s.description.Name, filepath.Base(s.argv[len(s.argv)-1])), Args: s.argv}
	plugin, err := launch.Start(ctx, s.pool, program, slices.Concat(s.Env, extraEnv))
	if err != nil {
		return err
	}
	err = use(plugin)
	plugin.Close()
	s.heard = append(s.heard, plugin.Log())
	return err
}
