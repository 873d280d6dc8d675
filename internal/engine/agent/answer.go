package agent

import (
	"encoding/json"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// checkAnswer returns an answer's JSON, with defaults filled in, or why it does not fit.
func checkAnswer(answer sdk.Answer, output value.Type, can sdk.Capabilities) (json.RawMessage, []string) {
	asked := askedType(output, can)
	given := answer.Output
	if len(given) == 0 {
		given = findJSON(answer.Text, asked)
		// In plain text a model may well leave the wrapper out.
		if asked.Kind != output.Kind && !namesField(string(given), asked) {
			asked, given = output, findJSON(answer.Text, output)
		}
	}
	if given == nil {
		return nil, []string{"the answer holds no JSON such as " + asked.Example()}
	}
	fitted, err := asked.FromJSON(given, value.AsAnswer)
	var encoded json.RawMessage
	if err == nil {
		encoded, err = value.ToJSON(unwrap(fitted, asked.Kind != output.Kind))
	}
	if problems, ok := errors.AsType[value.Problems](err); ok {
		return nil, problems
	} else if err != nil {
		return nil, []string{err.Error()}
	}
	return encoded, nil
}

func unwrap(v cty.Value, wrapped bool) cty.Value {
	if wrapped {
		return v.GetAttr(wrapperField)
	}
	return v
}
