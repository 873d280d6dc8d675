package pi

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

//go:embed extension/flow.ts
var extensionSource []byte

// The names that the plugin and its extension share.
const (
	jobVariable     = "FLOW_PI_JOB"
	serversVariable = "FLOW_PI_SERVERS"
	answerTool      = "submit_answer"
	reportCommand   = "/flow-report"
	reportKey       = "flow-report"
	faultKey        = "flow-fault"
	refusalPrefix   = "Refused by flow"
)

// A job is what the extension does for one call.
type job struct {
	Instructions   string          `json:"instructions,omitempty"`
	Schema         json.RawMessage `json:"schema,omitempty"`
	Padded         bool            `json:"padded,omitempty"`  // the prompt has gained a leading space
	Writable       []string        `json:"writable,omitzero"` // An empty list allows nothing, and nil everything.
	Wrapper        string          `json:"wrapper,omitempty"`
	TempDir        string          `json:"tempDir"`
	MaxCostUSD     float64         `json:"maxCostUSD,omitempty"`
	OnlyOwnServers bool            `json:"onlyOwnServers,omitempty"`
}

// jobEnv stores the extension's job, and returns the variables that lead to it.
func jobEnv(request sdk.Request) ([]string, error) {
	j := job{
		Instructions:   request.Instructions,
		Schema:         request.Schema,
		Padded:         readsAsCommand(request.Prompt),
		Wrapper:        request.Wrapper,
		TempDir:        cmp.Or(request.Getenv("TMPDIR"), "/tmp"),
		MaxCostUSD:     request.MaxCostUSD,
		OnlyOwnServers: request.MCPScope != sdk.MachineScope,
	}
	if request.Access == sdk.Write {
		j.Writable = append([]string{}, request.Writable...)
	}
	data, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(request.TempDir, "job.json")
	env := []string{jobVariable + "=" + path}
	if len(request.MCPServers) > 0 {
		env = append(env, serversVariable+"="+encodeServers(request.MCPServers))
	}
	return env, os.WriteFile(path, data, 0o600)
}

func readsAsCommand(prompt string) bool { return strings.HasPrefix(prompt, "/") }

// installExtension returns the path of the extension, in a folder that no confined command can write to.
// It prefers a lasting one, since Pi compiles an extension anew for each path, which is slow.
func installExtension(settings sdk.Settings, scratch string) (string, error) {
	name := fmt.Sprintf("flow-%.8x.ts", sha256.Sum256(extensionSource))
	path := filepath.Join(agentDir(settings), "flow", name)
	if filepath.IsAbs(path) && sdk.EnsureFile(path, extensionSource) == nil {
		return path, nil
	}
	path = filepath.Join(scratch, name)
	return path, sdk.EnsureFile(path, extensionSource)
}
