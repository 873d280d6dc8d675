package acp

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

// Plain returns the runtime "acp", which drives the agent that its option run names.
func Plain() sdk.Runtime {
	return preset{
		name: "acp",
		options: []sdk.Option{
			{Name: "run", Type: "list(string)", Required: true, Description: "The agent's program and its arguments."},
			{Name: "state", Type: "list(string)", Description: "The agent's own folders, which it must be able to write to."},
			{Name: "priced", Type: "bool", Description: "Whether the agent reports the whole cost of its work."},
		},
		can:       sdk.Capabilities{Effort: true},
		signIn:    "sign in with the agent's own program, or set its key",
		newDriver: func(c *call) driver { return &plain{standard: standard{call: c}} },
	}
}

type plain struct {
	standard
	options struct {
		Run    []string `json:"run"`
		State  []string `json:"state"`
		Priced bool     `json:"priced"`
	}
}

func (p *plain) program() (sdk.Program, error) {
	if err := sdk.DecodeOptions(p.request.Options, &p.options); err != nil {
		return sdk.Program{}, err
	}
	if len(p.options.Run) == 0 {
		return sdk.Program{}, errors.New("the option run names no program")
	}
	p.priced = p.options.Priced
	name := p.options.Run[0]
	if strings.Contains(name, "/") {
		name = p.path(name)
	}
	return sdk.Program{Name: name, Args: p.options.Run[1:]}, nil
}

func (p *plain) stateDirs() (dirs []string) {
	for _, dir := range p.options.State {
		dirs = append(dirs, p.path(dir))
	}
	return dirs
}

func (p *plain) path(written string) string {
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		return filepath.Join(p.request.Getenv("HOME"), rest)
	}
	return p.request.Path(written)
}
