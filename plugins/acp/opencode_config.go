package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/flow/flow/sdk"
)

// readAgent is the agent that flow adds to OpenCode for read access. OpenCode's own "plan" still runs commands.
const readAgent = "flow-read"

func (o *openCode) program() (program sdk.Program, err error) {
	if o.server, err = newOpenCodeServer(o.request.Dir); err != nil {
		return program, err
	}
	env := []string{"OPENCODE_SERVER_USERNAME=" + openCodeUser, "OPENCODE_SERVER_PASSWORD=" + o.server.password}
	if o.request.Access == sdk.Read {
		if err := o.checkReadable(); err != nil {
			return program, err
		}
		env = append(env, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_PURE=1")
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	if o.shell, err = writeShell(o.request, append([]string{variable}, env...)); err != nil {
		return program, err
	}
	config, err := o.config()
	if err != nil {
		return program, err
	}
	own := json.RawMessage(cmp.Or(o.request.Getenv(variable), "{}"))
	if !json.Valid(own) {
		return program, errors.New("flow adds to " + variable + ", so that must be plain JSON, without comments")
	}
	return sdk.Program{
		Name:  o.preset.tool.Name,
		Args:  []string{"acp", "--hostname", "127.0.0.1", "--port", strconv.Itoa(o.server.port)},
		Env:   append(env, variable+"="+string(mergeJSON(own, config))),
		Unset: outerOpenCode,
	}, nil
}

// checkReadable refuses what would run although the access is read.
func (o *openCode) checkReadable() error {
	if o.request.MCPScope == sdk.MachineScope {
		return errors.New(`opencode cannot have mcp_scope = "machine" with access "read", since those servers may write`)
	}
	for _, dir := range projectDirs(o.request.Dir) {
		for _, name := range []string{"plugin", "plugins"} {
			folder := filepath.Join(dir, ".opencode", name)
			if entries, _ := os.ReadDir(folder); len(entries) > 0 && dir != o.request.Getenv("HOME") {
				return fmt.Errorf(`opencode runs the code in %s whatever it is told, so it cannot have access "read" here`, folder)
			}
		}
	}
	return nil
}

// projectDirs returns a directory and those above it, up to the top of its repository.
func projectDirs(dir string) []string {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == dir {
		return []string{dir}
	}
	return append([]string{dir}, projectDirs(filepath.Dir(dir))...)
}

// config returns what flow adds to OpenCode's configuration.
func (o *openCode) config() (json.RawMessage, error) {
	r := &o.request
	agents := object{"title": object{"disable": true}} // A title costs a request that OpenCode does not count.
	config := object{
		"shell":        o.shell,
		"snapshot":     false, // flow keeps its own checkpoints.
		"experimental": object{"continue_loop_on_deny": true},
		"agent":        agents,
	}
	instructions := []string{}
	if r.Instructions != "" {
		file := filepath.Join(r.TempDir, "instructions.md")
		if err := sdk.EnsureFile(file, []byte(r.Instructions)); err != nil {
			return nil, err
		}
		instructions, r.Instructions = append(instructions, file), "" // Now the prompt need not carry them.
	}
	if len(r.Skills) > 0 {
		config["skills"] = object{"paths": r.Skills}
	}
	switch r.Access {
	case sdk.Write:
		config["permission"] = object{everyEdit: "ask"}
	case sdk.Read:
		// The last rule that fits decides, and "*" is encoded first.
		rules := object{
			"*": "deny", "read": "ask", "grep": "allow", "glob": "allow", "skill": "allow", "external_directory": "ask",
		}
		for _, server := range r.MCPServers {
			rules[regexp.MustCompile(`[^\w-]`).ReplaceAllString(server.Name, "_")+"_*"] = "allow"
		}
		agents[readAgent] = object{"mode": "primary", "permission": rules}
		for _, dir := range projectDirs(r.Dir) { // These go with the project's configuration, which is off.
			instructions = append(instructions, filepath.Join(dir, "AGENTS.md"))
		}
	}
	config["instructions"] = instructions
	return json.Marshal(config)
}

// mergeJSON adds one value to another: objects by their keys, and lists end to end. What only one
// of them has stays as it was written, since the order of the keys matters in OpenCode's rules.
func mergeJSON(base, added json.RawMessage) json.RawMessage {
	var (
		fields, addedFields     map[string]json.RawMessage
		elements, addedElements []json.RawMessage
	)
	merged := added
	if json.Unmarshal(base, &fields) == nil && json.Unmarshal(added, &addedFields) == nil && fields != nil {
		for key, value := range addedFields {
			fields[key] = mergeJSON(fields[key], value)
		}
		merged, _ = json.Marshal(fields)
	} else if json.Unmarshal(base, &elements) == nil && json.Unmarshal(added, &addedElements) == nil {
		merged, _ = json.Marshal(append(elements, addedElements...))
	}
	return merged
}
