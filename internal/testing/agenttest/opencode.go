package agenttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// OpenCode has the same models as Pi, with the same variable for its key. It knows no other provider, not even its own.
const openCodeConfig = `{
	"model": "` + PiModel + `", "enabled_providers": ["standin"], "autoupdate": false, "share": "disabled",
	"provider": {"standin": {
		"npm": "@ai-sdk/openai-compatible",
		"options": {"baseURL": %q, "apiKey": "{env:` + PiKeyVariable + `}"},
		"models": {
			"priced": {"reasoning": true, "modalities": {"input": ["text", "image"], "output": ["text"]},
				"limit": {"context": 200000, "output": 64000}, "cost": {"input": 3, "output": 15, "cache_read": 0.3}},
			"unpriced": {}
		}
	}}
}`

// Unless its folder of settings seems to have this package, OpenCode fetches it at every start.
const openCodeLock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`

func prepareOpenCode(env []string, home, serverURL string) ([]string, error) {
	dir := filepath.Join(home, ".config", "opencode")
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "node_modules"), 0o700),
		os.WriteFile(filepath.Join(dir, "models.json"), []byte("{}"), 0o600),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), []byte(openCodeLock), 0o600),
		os.WriteFile(filepath.Join(dir, "opencode.json"), fmt.Appendf(nil, openCodeConfig, serverURL+"/opencode"), 0o600),
	)
	return append(env,
		PiKeyVariable+"="+Key,
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_MODELS_PATH="+filepath.Join(dir, "models.json"), // Its own list takes long to read.
		"BUN_JSC_useDFGJIT=0",                                     // Optimising costs more than it saves in so short a life.
	), err
}
