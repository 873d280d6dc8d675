package pi

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/flow/flow/sdk"
)

// A conversation is the state that flow keeps for the plugin between calls.
type conversation struct {
	session
	Model      string `json:"model"`
	Restricted bool   `json:"restricted,omitempty"` // its latest call had a list of tools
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
		err = c.checkFile(request.Dir)
	}
	if err != nil {
		return c, &sdk.Failure{Kind: sdk.ConversationLost, Message: "pi cannot continue the conversation: " + err.Error()}
	}
	return c, nil
}

func (s session) checkFile(dir string) error {
	file, err := os.Open(s.File)
	if err != nil {
		return err
	}
	defer file.Close()
	var header struct{ ID, Cwd string }
	if json.NewDecoder(file).Decode(&header) != nil || header.ID != s.ID {
		return fmt.Errorf("%s does not hold it", s.File)
	}
	if !sameFile(header.Cwd, dir) {
		return fmt.Errorf("it began in %s", header.Cwd)
	}
	return nil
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
	if c.Restricted && p.Tools == nil { // Pi would keep to the earlier list
		args = append(args, "--tools", "+read,+bash,+edit,+write")
	}
	return args
}

func (c conversation) state() string {
	state, _ := json.Marshal(c) // it holds only text and a flag
	return string(state)
}
