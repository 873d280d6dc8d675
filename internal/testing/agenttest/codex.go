package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
)

// codexConfig cuts the retries, which by default take 25 seconds to give up.
const codexConfig = `model = "gpt-5.5"
model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.apps = false
features.plugins = false

[model_providers.standin]
name = "stand-in"
base_url = "%s/v1"
wire_api = "responses"
env_key = "STANDIN_API_KEY"
request_max_retries = 1
stream_max_retries = 2
`

func prepareCodex(env []string, home, serverURL string) ([]string, error) {
	dir := filepath.Join(home, ".codex")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	config := fmt.Appendf(nil, codexConfig, serverURL)
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), config, 0o600); err != nil {
		return nil, err
	}
	return append(env, "STANDIN_API_KEY="+Key), nil
}
