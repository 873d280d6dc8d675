package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/sdk"
)

// A conversation is the state that flow keeps for the plugin between calls.
type conversation struct {
	session
	Model      string `json:"model"`
	Restricted bool   `json:"restricted,omitempty"` // its latest call had a list of tools
	// Size is that of its file after its latest call. Pi only appends, so a fork takes that much.
	Size int64 `json:"size,omitempty"`

	forks bool // File is such a copy
}

// A session is Pi's record of a conversation.
type session struct {
	ID   string `json:"id"`
	File string `json:"file"`
}

// openConversation is needed because Pi starts a new session in a file that is
// missing or empty, and runs an old one in the directory where it began.
func openConversation(request sdk.Request) (conversation, error) {
	var c conversation
	if request.Conversation == "" {
		return c, nil
	}
	err := json.Unmarshal([]byte(request.Conversation), &c)
	if err == nil {
		err = c.checkFile(request.Dir, request.Fork)
	}
	if err == nil && request.Fork {
		err = c.cutCopy(request.TempDir)
	}
	if err != nil {
		return c, &sdk.Failure{Kind: sdk.ConversationLost, Message: "pi cannot continue the conversation: " + err.Error()}
	}
	return c, nil
}

func (s session) checkFile(dir string, mayMove bool) error {
	file, err := os.Open(s.File)
	if err != nil {
		return err
	}
	defer file.Close()
	var header struct{ ID, Cwd string }
	if json.NewDecoder(file).Decode(&header) != nil || header.ID != s.ID {
		return fmt.Errorf("%s does not hold it", s.File)
	}
	if !mayMove && !sameFile(header.Cwd, dir) {
		return fmt.Errorf("it began in %s", header.Cwd)
	}
	return nil
}

// cutCopy takes the session as it was after its latest call, for Pi to fork from.
func (c *conversation) cutCopy(scratch string) error {
	content, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	if c.Size <= 0 || c.Size > int64(len(content)) || content[c.Size-1] != '\n' {
		return errors.New("the point at which it stopped is unknown")
	}
	c.File, c.forks = filepath.Join(scratch, "forked.jsonl"), true
	return os.WriteFile(c.File, content[:c.Size], 0o600)
}

// measured returns the conversation with the size that its file has now.
func (c conversation) measured() conversation {
	if info, err := os.Stat(c.File); err == nil {
		c.Size = info.Size()
	}
	return c
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c conversation) args(p profile) []string {
	if c.File == "" {
		return nil
	}
	args := []string{"--session", c.File}
	if c.forks {
		args[0] = "--fork"
	}
	if c.Restricted && p.Tools == nil { // Pi would keep to the earlier list
		args = append(args, "--tools", "+read,+bash,+edit,+write")
	}
	return args
}

func (c conversation) state() string {
	state, _ := json.Marshal(c) // it holds only text, a number and a flag
	return string(state)
}
