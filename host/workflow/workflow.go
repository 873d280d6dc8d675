// Package workflow names what a Go program needs of flow's language: a loaded workflow, its inputs and its errors.
package workflow

import (
	"encoding/json"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A Workflow is a checked file. It does not change, and may be run many times at once.
type Workflow = eval.Workflow

// An Error holds all the mistakes in a workflow or in its input, each with its file, line and excerpt.
type Error = config.Error

// A Given is the value of an input or of data, before it is checked against its type.
type Given = eval.Given

// FromText is a value as it is typed on a command line: a string as it stands,
// and any other type as JSON or an HCL literal.
func FromText(text string) Given { return eval.FromText(text) }

// FromFile is [FromText] for the content of a file.
func FromFile(path string) Given { return eval.FromFile(path) }

// FromJSON is a value in JSON.
func FromJSON(data json.RawMessage) Given { return eval.FromJSON(data) }
