// Package command is the runtime that makes any program an agent: it gets the
// request on stdin, and prints its answer on stdout.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

// Runtime implements [sdk.Runtime].
type Runtime struct{}

// Describe declares no conversations and no cost. It knows only full access, so flow's sandbox does the rest.
func (Runtime) Describe() sdk.Description {
	return sdk.Description{
		Name:         "command",
		Version:      "0.1.0",
		Capabilities: sdk.Capabilities{Access: []sdk.Access{sdk.Full}, Instructions: true},
		Options: []sdk.Option{
			{Name: "run", Type: "list(string)", Required: true, Description: "The program and its arguments."},
		},
	}
}

// Check looks for the program.
func (Runtime) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	argv, err := program(settings)
	if err != nil {
		remedy := `write options { run = ["PROGRAM"] }`
		return sdk.Health{Status: sdk.Unusable, Problem: fmt.Sprint(err), Remedy: remedy}, nil
	}
	if err := settings.Command(ctx, argv[0]).Err; err != nil {
		return sdk.Health{
			Status:  sdk.Absent,
			Problem: fmt.Sprintf("cannot start %s: %v", argv[0], errors.Unwrap(err)),
			Remedy:  "install it, and make it executable; a relative path starts at the workflow's folder",
		}, nil
	}
	return sdk.Health{Status: sdk.Ready}, nil
}

// Call runs the program once.
func (Runtime) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	argv, err := program(request.Settings)
	if err != nil {
		return sdk.Answer{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	input := request.Prompt
	if request.Instructions != "" {
		input = request.Instructions + "\n\n" + input
	}
	stdout, stderr := &answer{abort: abort}, sdk.NewStderrWriter(emit)

	err = run(request.Command(ctx, argv[0], argv[1:]...), input, stdout, stderr)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return sdk.Answer{}, errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", argv[0], err, stderr)))
	}
	return sdk.Answer{Text: strings.TrimSuffix(stdout.text.String(), "\n"), MayBeBlank: true}, nil
}

func program(settings sdk.Settings) ([]string, error) {
	var options struct {
		Run []string `json:"run"`
	}
	if err := sdk.DecodeOptions(settings.Options, &options); err != nil {
		return nil, err
	}
	if len(options.Run) == 0 {
		return nil, errors.New("the option run names no program")
	}
	if strings.Contains(options.Run[0], "/") {
		options.Run[0] = settings.Path(options.Run[0])
	}
	return options.Run, nil
}

// An answer collects stdout, and ends the call when that passes the limit.
type answer struct {
	text  strings.Builder
	abort context.CancelCauseFunc
}

func (a *answer) Write(p []byte) (int, error) {
	if a.text.Len()+len(p) > sdk.MaxAnswerBytes {
		a.abort(fmt.Errorf("the answer is over the limit of %d MiB", sdk.MaxAnswerBytes>>20))
		return len(p), nil
	}
	return a.text.Write(p)
}
