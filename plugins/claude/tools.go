package claude

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/sdk"
)

const (
	skillTool    = "Skill"
	subagentTool = "Task" // the model, and permission rules, call it Agent
)

var (
	searchTools   = []string{"Read", "Glob", "Grep"}
	editingTools  = []string{"Write", "Edit", "NotebookEdit"}
	commandTools  = []string{"Bash"}
	harmlessTools = slices.Concat(searchTools,
		[]string{"WebFetch", "WebSearch", "ToolSearch", skillTool, subagentTool, "Agent"})

	// unattendedTools do their work in the directory and within the call. An agent that may write gets
	// these by name, so a tool that a newer CLI or an account adds is off until it is listed here.
	// The CLI passes over those that it does not have.
	unattendedTools = slices.Concat(harmlessTools, editingTools, commandTools, []string{
		"LSP", "Workflow", "TaskStop", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate",
		"ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool", "WaitForMcpServers",
	})
)

// The reasons for which a tool has no place in a stage.
const (
	needsPerson  = "it needs a person"
	promisesTurn = "it schedules work for after the stage has ended"
	movesWork    = "it moves the work out of the workflow's directory"
	takesReport  = "it takes the agent's report out of its answer"
)

// unfitTools says why each of these is off, even if a workflow asks for it.
var unfitTools = map[string]string{
	"AskUserQuestion":  needsPerson,
	"EnterPlanMode":    needsPerson,
	"ExitPlanMode":     needsPerson,
	"PushNotification": needsPerson,
	"CronCreate":       promisesTurn,
	"CronDelete":       promisesTurn,
	"CronList":         promisesTurn,
	"Monitor":          promisesTurn,
	"ProposeGoal":      promisesTurn,
	"ScheduleWakeup":   promisesTurn,
	"EnterWorktree":    movesWork,
	"ExitWorktree":     movesWork,
	"ListAgents":       movesWork, // this and SendMessage reach other sessions, here and in the cloud
	"SendMessage":      movesWork,
	"RemoteTrigger":    movesWork,
	"Artifact":         takesReport,
	"ReportFindings":   takesReport,
}

// namedTools returns the tools that the options give to the agent or to its subagents.
func (p profile) namedTools() []string {
	named := slices.Clone(p.Tools)
	for _, name := range slices.Sorted(maps.Keys(p.Subagents)) {
		named = append(named, p.Subagents[name].Tools...)
	}
	return named
}

func (p profile) checkNamedTools() error {
	for _, name := range p.namedTools() {
		if reason, unfit := unfitTools[name]; unfit {
			return fmt.Errorf("an agent cannot have the tool %s, since %s", name, reason)
		}
	}
	return nil
}

// builtInTools returns the tools that the agent has. Its subagents have no others.
func (p profile) builtInTools() []string {
	tools := slices.Clone(p.Tools)
	switch {
	case tools != nil:
	case p.Access == sdk.Read:
		tools = slices.Clone(searchTools)
	default:
		return unattendedTools
	}
	if len(p.Skills) > 0 {
		tools = append(tools, skillTool)
	}
	if len(p.Subagents) > 0 {
		tools = append(tools, subagentTool)
	}
	return tools
}

// checkTools is needed because the CLI passes over a tool that it does not have.
func (p profile) checkTools(loaded []string) error {
	for _, name := range p.Tools {
		if name == "Agent" {
			name = subagentTool
		}
		if !slices.Contains(loaded, name) {
			return fmt.Errorf("claude has no tool named %q, or its settings deny it", name)
		}
	}
	return nil
}
