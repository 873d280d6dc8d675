package agenttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Pi's models, and the variable that its configuration names for [Key].
const (
	PiModel         = "standin/priced"   // the default, which takes images and reasons
	PiUnpricedModel = "standin/unpriced" // does neither
	PiKeyVariable   = "STANDIN_API_KEY"
)

const piModels = `{"providers": {"standin": {
	"baseUrl": %q, "api": "openai-completions", "apiKey": "$` + PiKeyVariable + `",
	"models": [
		{"id": "priced", "reasoning": true, "input": ["text", "image"],
			"cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0}},
		{"id": "unpriced"}
	]
}}}`

// Pi retries as often as ever, but with a tenth of its 14 seconds of pauses.
const piSettings = `{"defaultProvider": "standin", "defaultModel": "priced", "retry": {"baseDelayMs": 200}}`

func preparePi(env []string, home, serverURL string) ([]string, error) {
	dir := filepath.Join(home, ".pi", "agent")
	err := errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "models.json"), fmt.Appendf(nil, piModels, serverURL+"/v1"), 0o600),
		os.WriteFile(filepath.Join(dir, "settings.json"), []byte(piSettings), 0o600),
	)
	if err != nil {
		return nil, err
	}
	return append(env, PiKeyVariable+"="+Key, "PI_OFFLINE=1", "PI_TELEMETRY=0"), nil
}
