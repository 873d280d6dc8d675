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
	p, invalid := newProfile(settings)
	var (
		checks              sync.WaitGroup
		health              sdk.Health
		signedIn, sandboxed bool
		found               findings
		authErr, probeErr   error
	)
	checks.Go(func() { health = p.CheckTool(ctx, tool) })
	checks.Go(func() { signedIn, authErr = p.signedIn(ctx) })
	if invalid == nil {
		checks.Go(func() { found, probeErr = p.probe(ctx) })
		checks.Go(func() { sandboxed = p.sandboxed(ctx) })
	}
	checks.Wait()
	if ctx.Err() != nil {
		return sdk.Health{}, context.Cause(ctx)
	}

	unusable := func(problem error, remedy string) (sdk.Health, error) {
		health.Status, health.Problem, health.Remedy = sdk.Unusable, problem.Error(), remedy
		return health, nil
	}
	switch {
	case health.Status != sdk.Ready:
		return health, nil
	case tooOld(health.ToolVersion):
		return unusable(fmt.Errorf("claude %s is older than %s", health.ToolVersion, minimumVersion),
			"upgrade it: "+tool.Install)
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

	health.Model = found.applied.Model
	health.Priced = priced(health.Model, found.models)
	health.Sandboxed = sandboxed
	if p.Access == sdk.Full && !mayBypass() {
		health.Warnings = append(health.Warnings, rootWarning)
	}
	return health, nil
}

const settingsRemedy = "change the agent's settings in the workflow"

func tooOld(version string) bool {
	v, err := semver.NewVersion(version)
	return err == nil && v.LessThan(semver.MustParse(minimumVersion))
}

// signedIn reports whether the CLI has a credential. Only a call can tell whether it is valid.
func (p profile) signedIn(ctx context.Context) (bool, error) {
	var args []string
	if p.SettingSources != nil { // settings can hold the credential
		args = append(args, list("--setting-sources", p.SettingSources))
	}
	stderr := sdk.NewStderrWriter(func(sdk.Event) {})
	cmd := p.command(ctx, append(args, "auth", "status")...)
	cmd.Stderr = stderr
	output, exit := cmd.Output() // it exits 1 when signed out

	var status struct {
		LoggedIn bool `json:"loggedIn"`
	}
	if json.Unmarshal(output, &status) != nil {
		return false, brokeOff("`claude auth status` gave no status", exit, stderr)
	}
	return status.LoggedIn, nil
}
