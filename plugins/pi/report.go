package pi

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

const signInRemedy = "run `pi` and enter /login, or set the provider's key"

// A report is what Pi has made of a profile, as the extension tells it.
type report struct {
	SessionDir  string `json:"sessionDir"` // This is empty unless the settings move the conversations.
	Session     session
	Provider    string
	Model       string
	Effort      string
	SignedIn    bool
	Listed      bool // otherwise Pi lends the model the prices and limits of another
	Priced      bool
	TakesImages bool
	LostDefault string // the user's default model, if Pi cannot use it
	KeySources  []string
	References  []reference
	Tools       []string
	Commands    []slashCommand
}

// A reference is a variable that Pi's configuration puts in a field, such as a header of a provider.
type reference struct{ Field, Variable string }

// A slashCommand comes from an extension, a prompt template or a skill.
type slashCommand struct{ Name, Path string }

func (r report) fullModel() string { return r.Provider + "/" + r.Model }

// honours returns an error unless Pi will do all that the profile asks.
func (r report) honours(p profile) error {
	switch {
	case p.Model == "" && r.LostDefault != "":
		message := fmt.Sprintf("pi's default model %s is unknown or not signed in", r.LostDefault)
		return &sdk.Failure{Kind: sdk.Auth, Message: message}
	case p.Model != "" && !r.isModel(p.Model):
		return fmt.Errorf("pi would use the model %s in place of %s", r.fullModel(), p.Model)
	case !r.SignedIn && p.Model == "":
		return &sdk.Failure{Kind: sdk.Auth, Message: "pi is not signed in to any provider"}
	case !r.SignedIn:
		return &sdk.Failure{Kind: sdk.Auth, Message: "pi is not signed in to " + r.Provider}
	case p.Effort != "" && p.Effort != r.Effort:
		return fmt.Errorf("pi would run %s with the effort %s in place of %s", r.fullModel(), r.Effort, p.Effort)
	}
	var problems []error
	for _, name := range p.Tools {
		if !slices.Contains(r.Tools, name) {
			problems = append(problems, fmt.Errorf("pi has no tool named %q", name))
		}
	}
	for _, folder := range p.Skills {
		problems = append(problems, r.checkSkill(folder))
	}
	return errors.Join(problems...)
}

// isModel takes ID or PROVIDER/ID, and none of the loose matches that Pi would.
func (r report) isModel(name string) bool {
	name = strings.TrimSuffix(name, ":"+r.Effort)
	return strings.EqualFold(name, r.Model) || strings.EqualFold(name, r.fullModel())
}

func (r report) checkSkill(folder string) error {
	file := filepath.Join(folder, "SKILL.md")
	if slices.ContainsFunc(r.Commands, func(c slashCommand) bool { return sameFile(c.Path, file) }) {
		return nil
	}
	return fmt.Errorf("pi did not load the skill %s: its SKILL.md needs a description, and a name no other has", folder)
}

func (r report) configuration(p profile) sdk.Configuration {
	c := sdk.Configuration{
		Provider: r.Provider, Model: r.Model, Effort: r.Effort, Permissions: string(p.Access), Tools: r.Tools,
	}
	for _, command := range r.Commands {
		if name, ok := strings.CutPrefix(command.Name, "skill:"); ok {
			c.Skills = append(c.Skills, name)
		}
	}
	for _, server := range p.MCPServers {
		c.MCPServers = append(c.MCPServers, server.Name)
	}
	return c
}
