package agenttest

import (
	"errors"
	"os"
	"path/filepath"
)

// GeminiModel is the model that Gemini CLI is given. Its default would ask another model which one to use.
const GeminiModel = "gemini-2.5-pro"

const geminiSettings = `{
	"privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`

func prepareGemini(env []string, home, serverURL string) ([]string, error) {
	dir := filepath.Join(home, ".gemini")
	err := errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "settings.json"), []byte(geminiSettings), 0o600),
	)
	return append(env, "GEMINI_API_KEY="+Key, "GOOGLE_GEMINI_BASE_URL="+serverURL, "GEMINI_MODEL="+GeminiModel), err
}
