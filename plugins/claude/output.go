package claude

import (
	"cmp"
	"encoding/json"
)

// A header says which of the types in this file a line from the CLI holds. They
// are decoded apart, because events give different types to the same keys.
type header struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Parent  string `json:"parent_tool_use_id"` // set on a subagent's events
	UUID    string `json:"uuid"`
}

// kind is the type of an event, or for a system event its subtype. It is empty
// for a line that is no event, such as one that a wrapper script printed.
func (h header) kind() string {
	if h.Type == "system" {
		return h.Subtype
	}
	return h.Type
}

func readHeader(line []byte) header {
	var h header
	_ = json.Unmarshal(line, &h)
	return h
}

// An initEvent opens each turn.
type initEvent struct {
	SessionID      string      `json:"session_id"`
	Model          string      `json:"model"`
	PermissionMode string      `json:"permissionMode"`
	Tools          []string    `json:"tools"`
	MCPServers     []mcpStatus `json:"mcp_servers"`
	Skills         []string    `json:"skills"`
	Agents         []string    `json:"agents"`
	PluginErrors   []struct {
		Plugin  string `json:"plugin"`
		Message string `json:"message"`
	} `json:"plugin_errors"`
}

type mcpStatus struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

// An assistantEvent is a block of a reply, or the text of an error.
type assistantEvent struct {
	header
	Error   string `json:"error"`
	Aborted bool   `json:"aborted"`
	Message struct {
		ID      string  `json:"id"`
		Model   string  `json:"model"`
		Content []block `json:"content"`
	} `json:"message"`
}

type block struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// detail is the part of a tool's input that tells a person what it does.
func detail(input json.RawMessage) string {
	var in struct {
		Command, Pattern, URL, Query, Skill, Description string

		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	_ = json.Unmarshal(input, &in) // another tool may give these names to other types
	return cmp.Or(in.Command, in.File, in.Notebook, in.Pattern, in.URL, in.Query, in.Skill, in.Description)
}

// A userEvent is what the CLI tells the model: a tool's result or a reminder. Or it echoes what the plugin sent.
type userEvent struct {
	header
	IsEcho  bool `json:"isReplay"`
	Message struct {
		Content json.RawMessage `json:"content"` // text or blocks
	} `json:"message"`
	ToolDetails json.RawMessage `json:"tool_use_result"` // each tool has its own shape
}

// A streamEvent is a piece of a reply as the API sent it.
type streamEvent struct {
	header
	Event struct {
		Type    string `json:"type"`
		Block   block  `json:"content_block"`
		Message struct {
			ID string `json:"id"`
		} `json:"message"`
		Delta struct {
			Text        string `json:"text"`
			StopReason  string `json:"stop_reason"`
			PartialJSON string `json:"partial_json"`
		} `json:"delta"`
	} `json:"event"`
}

type denialEvent struct {
	Tool string `json:"tool_name"`
	ID   string `json:"tool_use_id"`
}

type retryEvent struct {
	Attempt    int    `json:"attempt"`
	MaxRetries int    `json:"max_retries"`
	DelayMS    int64  `json:"retry_delay_ms"`
	Status     int    `json:"error_status"`
	Error      string `json:"error"`
}

// A rateLimitEvent reports on the allowance of a subscription.
type rateLimitEvent struct {
	Info struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`
}

type noticeEvent struct {
	Level   string `json:"level"`
	Content string `json:"content"`
}

// A tasksEvent lists all that now runs in the background.
type tasksEvent struct {
	Tasks []task `json:"tasks"`
}

type task struct {
	Type string `json:"task_type"`
}

type statusEvent struct {
	header
	Status string `json:"status"`
}

type stateEvent struct {
	State string `json:"state"`
}

// A resultEvent closes each turn.
type resultEvent struct {
	Subtype          string          `json:"subtype"` // "success" even for most failures
	IsError          bool            `json:"is_error"`
	TerminalReason   string          `json:"terminal_reason"`
	StopReason       string          `json:"stop_reason"`
	Result           string          `json:"result"`
	Errors           []string        `json:"errors"`
	Status           int             `json:"api_error_status"`
	StructuredOutput json.RawMessage `json:"structured_output"`
	Turns            int             `json:"num_turns"`
	Denials          []denialEvent   `json:"permission_denials"`
	Totals           totals          `json:"modelUsage"`
	Origin           struct {
		Kind string `json:"kind"`
	} `json:"origin"`
}

// A responseEvent answers a control request. Each fills its own part of Body.
type responseEvent struct {
	Response struct {
		RequestID string `json:"request_id"`
		Error     string `json:"error"`
		Body      struct {
			Models    []offeredModel  `json:"models"`
			Applied   appliedSettings `json:"applied"`
			Effective struct {
				Env struct {
					Prefix string `json:"CLAUDE_CODE_SHELL_PREFIX"`
				} `json:"env"`
			} `json:"effective"`
			Session struct {
				Totals totals `json:"model_usage"`
			} `json:"session"`
		} `json:"response"`
	} `json:"response"`
}

type offeredModel struct {
	Value         string `json:"value"`
	ResolvedModel string `json:"resolvedModel"`
	DisplayName   string `json:"displayName"`
	Description   string `json:"description"`
}

type appliedSettings struct {
	Provider string `json:"apiProvider"`
	Model    string `json:"model"`
	Effort   string `json:"effort"`
}
