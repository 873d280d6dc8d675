package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/flow/flow/sdk"
)

// Check implements [sdk.Plugin].
func (Runtime) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	health, err := settings.CheckToolAnd(ctx, tool, func() sdk.Health { return examine(ctx, settings) })
	if tooOld(health.ToolVersion) {
		health.Status, health.Remedy = sdk.Unusable, "upgrade it: "+tool.Install
		health.Problem = fmt.Sprintf("claude %s is older than %s", health.ToolVersion, minimumVersion)
	}
	return health, err
}

// examine judges an installed CLI by its sign-in, and by what it makes of the settings.
func examine(ctx context.Context, settings sdk.Settings) sdk.Health {
	p, invalid := newProfile(settings)
	var (
		checks    sync.WaitGroup
		sandboxed bool
		found     findings
		probeErr  error
	)
	if invalid == nil {
		checks.Go(func() { found, probeErr = p.probe(ctx) })
		checks.Go(func() { sandboxed = p.sandboxed(ctx) })
	}
	signedIn, authErr := p.signedIn(ctx)
	checks.Wait()

	unusable := func(problem error, remedy string) sdk.Health {
		return sdk.Health{Status: sdk.Unusable, Problem: problem.Error(), Remedy: remedy}
	}
	switch {
	case authErr != nil:
		return unusable(authErr, "run `claude doctor`")
	case !signedIn:
		return unusable(errors.New("claude is not signed in"), signInRemedy)
	case invalid != nil:
		return unusable(invalid, settingsRemedy)
	case probeErr != nil:
		return unusable(probeErr, "run `claude doctor`")
	}
	if err := errors.Join(p.checkApplied(found.applied), p.checkTools(found.tools)); err != nil {
		return unusable(err, settingsRemedy)
	}

	model := found.applied.Model
	health := sdk.Health{Status: sdk.Ready, Model: model, Priced: priced(model, found.models), Sandboxed: sandboxed}
	var err error
	if health.StatePaths, err = p.statePaths(); err != nil {
		return unusable(err, "set CLAUDE_CONFIG_DIR to a folder that you can write to")
	}
	if p.Access == sdk.Full && !mayBypass() {
		health.Warnings = []string{rootWarning}
	}
	return health
}

const settingsRemedy = "change the agent's settings in the workflow"

func tooOld(version string) bool {
	v, err := semver.NewVersion(version)
	return err == nil && v.LessThan(semver.MustParse(minimumVersion))
}

// signedIn reports whether the CLI has a credential. Only a call can tell whether it is valid.
func (p profile) signedIn(ctx context.Context) (bool, error) {
	var args []string
	if p.SettingSources != nil { // The settings can hold the credential.
		args = append(args, list("--setting-sources", p.SettingSources))
	}
	stderr := sdk.NewStderrWriter(nil)
	cmd := p.program(append(args, "auth", "status"), nil).Command(ctx, p.Settings)
	cmd.Stderr = stderr
	output, exit := cmd.Output() // It exits 1 when it is signed out.

	var status struct {
		LoggedIn bool `json:"loggedIn"`
	}
	if json.Unmarshal(output, &status) != nil {
		return false, sdk.BrokeOff("`claude auth status` gave no status", exit, stderr)
	}
	return status.LoggedIn, nil
}
