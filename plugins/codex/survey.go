package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/flow/flow/sdk"
)

var _ sdk.Surveyor = Runtime{}

// unseenSettings lead to a sign-in or a configuration outside the files that a survey names.
var unseenSettings = []string{"cli_auth_credentials_store", "model_catalog_json", "project_root_markers", "bedrock"}

// Survey implements [sdk.Surveyor].
func (Runtime) Survey(ctx context.Context, settings sdk.Settings) sdk.Survey {
	home := cmp.Or(settings.Getenv("CODEX_HOME"), filepath.Join(settings.Getenv("HOME"), ".codex"))
	configuration := slices.Concat(
		sdk.PathsIn(home, "config.toml", "environments.toml", ".env"),
		sdk.PathsIn("/etc/codex", "config.toml", "managed_config.toml", "requirements.toml"),
		settings.ProjectPaths(".codex/config.toml"))
	installed := settings.InstalledFiles(tool.Name, "@openai/codex")
	if installed == nil || checkRepository(settings.Dir) != nil || sdk.Mentions(configuration, unseenSettings...) {
		return sdk.Survey{}
	}
	survey := sdk.Survey{
		Files: slices.Concat(installed, configuration, sdk.PathsIn(home, "auth.json", "models_cache.json"), settings.Skills),
	}
	if settings.Access == sdk.Full {
		return survey
	}
	// The check fails unless the CLI's sandbox works. Whether it does depends on what the system lets it do.
	trial := settings.Command(ctx, "bwrap", "--unshare-user", "--unshare-pid", "--unshare-net",
		"--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":")
	if trial.Err != nil { // The CLI then uses a bwrap of its own.
		trial = settings.Command(ctx, "unshare", "--map-root-user", "--mount", "--net", "/bin/sh", "-c", ":")
	}
	if trial.Run() != nil {
		return sdk.Survey{}
	}
	survey.Files, survey.Sandboxed = append(survey.Files, trial.Path), true
	return survey
}
