package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/sdk"
)

var commonRules = []rule{
	{"description", (*subject).describesItself},
	{"versions", (*subject).hasVersions},
	{"check", (*subject).isReady},
	{"missing tool", (*subject).missesItsTool},
	{"unknown options", (*subject).refusesUnknownOptions},
}

func (s *subject) handshake(ctx context.Context) error {
	return s.with(ctx, func(plugin *launch.Plugin) (err error) {
		s.description, err = plugin.Describe(ctx)
		return err
	})
}

func (s *subject) describesItself(context.Context) error {
	d := s.description
	errs := []error{d.CheckName()}
	levels := d.Capabilities.Access
	isUnknown := func(a sdk.Access) bool { return a != sdk.Read && a != sdk.Write && a != sdk.Full }
	if d.Kind == "runtime" && (len(levels) == 0 || slices.ContainsFunc(levels, isUnknown)) {
		errs = append(errs, fmt.Errorf("its access levels are %q, not some of read, write and full", levels))
	}
	for _, option := range d.Options {
		if option.Name == "" || option.Type == "" {
			errs = append(errs, errors.New("an option lacks its name or its type"))
		} else if s.CheckType != nil {
			errs = append(errs, s.CheckType(option.Type))
		}
	}
	return errors.Join(errs...)
}

func (s *subject) hasVersions(context.Context) error {
	d := s.description
	fits, flowErr := version.Satisfies(version.Flow, d.FlowVersion)
	if flowErr == nil && !fits {
		flowErr = fmt.Errorf("it needs flow %s, and this is %s", d.FlowVersion, version.Flow)
	}
	return errors.Join(version.Check(d.Version), flowErr, version.CheckConstraint(cmp.Or(d.Tool.Version, "*")))
}

// settings returns those of a call in a new folder, which is a Git repository since some tools want one.
func (s *subject) settings(ctx context.Context) (sdk.Settings, error) {
	dir, err := os.MkdirTemp(s.root, "work ")
	if err != nil {
		return sdk.Settings{}, err
	}
	settings := sdk.Settings{Dir: dir, Options: s.Options.Options}
	if s.description.Kind == "producer" {
		return settings, nil
	}
	settings.Access, settings.MCPScope = sdk.Write, sdk.ProfileScope
	settings.Env = map[string]string{secretVariable: secretValue}
	if levels := s.description.Capabilities.Access; len(levels) > 0 && !slices.Contains(levels, sdk.Write) {
		settings.Access = levels[0]
	}
	_ = exec.CommandContext(ctx, "git", "init", "--quiet", dir).Run() // a tool that minds will say so
	return settings, nil
}

// check asks a new process of the plugin, with settings that adjust may change.
func (s *subject) check(ctx context.Context, adjust func(*sdk.Settings), env ...string) (h sdk.Health, err error) {
	settings, err := s.settings(ctx)
	if err != nil {
		return h, err
	}
	adjust(&settings)
	err = s.with(ctx, func(plugin *launch.Plugin) (err error) {
		h, err = plugin.Check(ctx, settings)
		return err
	}, env...)
	s.heard = append(s.heard, fmt.Sprint(h, err))
	return h, err
}

func (s *subject) isReady(ctx context.Context) (err error) {
	if s.health, err = s.check(ctx, func(*sdk.Settings) {}); err != nil {
		return err
	}
	s.description.Capabilities = s.description.Capabilities.Without(s.health.Lacks)
	if s.health.Status != sdk.Ready {
		return fmt.Errorf("it is %q here: %s; %s", s.health.Status, s.health.Problem, s.health.Remedy)
	}
	tool := s.description.Tool
	fits, err := version.Satisfies(s.health.ToolVersion, tool.Version)
	if err == nil && !fits {
		err = fmt.Errorf("it needs %s %s, and found %s", tool.Name, tool.Version, s.health.ToolVersion)
	}
	return err
}

func (s *subject) needsReady() error {
	if s.health.Status != sdk.Ready {
		return skip("its tool is not ready")
	}
	return nil
}

func (s *subject) missesItsTool(ctx context.Context) error {
	if s.description.Tool.Name == "" {
		return skip("it names no tool")
	}
	health, err := s.check(ctx, func(*sdk.Settings) {}, "PATH="+s.root)
	if _, needsPath := errors.AsType[*launch.ExitError](err); needsPath {
		return skip("the plugin itself does not start with an empty PATH")
	}
	if health.Status == sdk.Ready && len(health.ToolFiles) > 0 {
		return skip("it finds its tool without PATH, at " + health.ToolFiles[0])
	}
	if err == nil && (health.Status != sdk.Absent || health.Problem == "" || health.Remedy == "") {
		err = fmt.Errorf("with nothing on PATH it must be absent, with a problem and a remedy; it is %q", health.Status)
	}
	return err
}

func (s *subject) refusesUnknownOptions(ctx context.Context) error {
	if err := s.needsReady(); err != nil {
		return err
	}
	options := map[string]json.RawMessage{}
	_ = json.Unmarshal(s.Options.Options, &options) // there may be none
	options["no_such_option"] = json.RawMessage("true")
	health, err := s.check(ctx, func(settings *sdk.Settings) { settings.Options, _ = json.Marshal(options) })
	if err == nil && health.Status == sdk.Ready {
		err = errors.New("it is ready with an option that it has not declared")
	}
	return err
}

const secretVariable, secretValue = "CONFORMANCE_SECRET", "s3cr3t-5f1d7c90b2e84a36"

// secrets returns the values that the plugin must not repeat, by variable.
func (s *subject) secrets() map[string]string {
	const shortest = 8 // as in flow itself, where a shorter one is taken for a placeholder
	secrets := map[string]string{secretVariable: secretValue}
	for _, variable := range slices.Concat(s.description.Variables, s.health.Variables) {
		for _, entry := range s.Env {
			if value, ok := strings.CutPrefix(entry, variable.Name+"="); ok && variable.Credential && len(value) >= shortest {
				secrets[variable.Name] = value
			}
		}
	}
	return secrets
}

func (s *subject) withoutSecrets(text string) string {
	for name, value := range s.secrets() {
		text = strings.ReplaceAll(text, value, "[redacted:"+name+"]")
	}
	return text
}

func (s *subject) keepsSecrets(context.Context) error {
	for name, value := range s.secrets() {
		if slices.ContainsFunc(s.heard, func(said string) bool { return strings.Contains(said, value) }) {
			return fmt.Errorf("the value of %s is in its log, its check or its events", name)
		}
	}
	return s.needsLive()
}
