// Package authority keeps agents from doing what is for a person to do, such as answering a gate.
package authority

import (
	"fmt"
	"os"
)

// Variable holds the id of the run that has started an agent, or a command that runs an agent's code.
const Variable = "FLOW_AGENT_OF"

// Check refuses an act, such as "approve a run", if this process was started by an agent.
//
// It gives a plain reason to an agent that tries. What stops one that removes the variable is the sandbox.
func Check(act string) error {
	if run := os.Getenv(Variable); run != "" {
		return fmt.Errorf("only a person may %s, and this command was started by an agent of the run %s; "+
			"say in your answer what you need from them", act, run)
	}
	return nil
}
