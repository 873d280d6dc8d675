package acp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

// Gemini CLI keeps a conversation in a file to which it only adds, in a folder for each working directory.
// The file's name ends in the first eight characters of the session's id.

func (g *gemini) restore(_ context.Context, earlier conversation) (conversation, error) {
	if !g.request.Fork {
		return earlier, nil
	}
	content, err := os.ReadFile(earlier.File)
	if err != nil || int64(len(content)) < earlier.Size || g.chatsDir() == "" {
		return earlier, lost("the file of the conversation is gone, or has changed")
	}
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	fork := conversation{Session: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])}
	content = bytes.ReplaceAll(content[:earlier.Size], []byte(earlier.Session), []byte(fork.Session))
	name := strings.TrimSuffix(filepath.Base(earlier.File), chatSuffix(earlier)) + chatSuffix(fork)
	fork.File, fork.Size = filepath.Join(g.chatsDir(), name), int64(len(content))
	return fork, sdk.EnsureFile(fork.File, content)
}

// markEnd notes how far the conversation has come, for a fork.
func (g *gemini) markEnd() {
	entries, _ := os.ReadDir(g.chatsDir())
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), chatSuffix(g.conversation)) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			g.conversation.File, g.conversation.Size = filepath.Join(g.chatsDir(), entry.Name()), info.Size()
		}
	}
}

func chatSuffix(c conversation) string { return fmt.Sprintf("-%.8s.jsonl", c.Session) }

// chatsDir returns the folder for the working directory, which the CLI names as it starts. It is "" if there is none.
func (g *gemini) chatsDir() string {
	var registry struct{ Projects map[string]string }
	content, _ := os.ReadFile(filepath.Join(g.home(), "projects.json"))
	_ = json.Unmarshal(content, &registry)
	for _, dir := range []string{g.request.Dir, realPath(g.request.Dir)} {
		if name := registry.Projects[dir]; name != "" {
			return filepath.Join(g.home(), "tmp", name, "chats")
		}
	}
	return ""
}
