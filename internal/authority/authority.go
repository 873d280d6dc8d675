// Package authority keeps agents from doing what is for a person to do, such as answering a gate.
package authority

import (
	"fmt"
	"os"
)

// Variable holds the id of the run that has started an agent, or a command that runs an agent's code.
const Variable = "FLOW_AGENT_OF"

// IsAgent says whether this process was started by an agent, whose terminal then has no person at it.
func IsAgent() bool { return os.Getenv(Variable) != "" }

// Check refuses a command, such as "flow approve", if this process was started by an agent.
//
// It gives a plain reason to an agent that tries. What stops one that removes the variable is the sandbox.
func Check(command string) error {
	if run := os.Getenv(Variable); run != "" {
		return fmt.Errorf("only a person may use %s, and it was started by an agent of the run %s; "+
			"say in your answer what you need from them", command, run)
	}
	return nil
}
