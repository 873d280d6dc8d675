package pi

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/sdk"
)

var _ sdk.Surveyor = Runtime{}

// Survey implements [sdk.Surveyor].
func (Runtime) Survey(_ context.Context, settings sdk.Settings) sdk.Survey {
	p, invalid := newProfile(settings)
	dir, project := agentDir(settings), filepath.Join(settings.Dir, ".pi")
	configuration := slices.Concat(
		sdk.PathsIn(dir, "auth.json", "settings.json", "models.json", "models-store.json", "mcp.json", "trust.json"),
		sdk.PathsIn(project, "settings.json", "mcp.json"))
	installed := settings.InstalledFiles(tool.Name, "@earendil-works/pi-coding-agent")

	// An extension, or a key that a command prints, can depend on anything. Any other skill can displace one of these.
	isOpenEnded := len(p.Extensions) > 0 || len(p.Skills) > 0 || hasExtensions(dir) || hasExtensions(project) ||
		sdk.Mentions(configuration, `"extensions"`, `"packages"`, `"!`)
	if invalid != nil || installed == nil || isOpenEnded {
		return sdk.Survey{}
	}
	statePaths, err := report{}.statePaths(settings) // If the settings add one, this differs from the check's answer.
	if err != nil {
		return sdk.Survey{}
	}
	cloud := sdk.PathsIn(settings.Getenv("HOME"),
		".config/gcloud/application_default_credentials.json", ".aws/credentials", ".aws/config")
	if path := settings.Getenv("GOOGLE_APPLICATION_CREDENTIALS"); path != "" {
		cloud = append(cloud, path)
	}
	return sdk.Survey{Files: slices.Concat(installed, configuration, cloud), StatePaths: statePaths}
}

func hasExtensions(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, "extensions")) // Pi loads none from a folder that it cannot read
	return len(entries) > 0
}
