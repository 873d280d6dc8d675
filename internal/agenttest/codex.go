package agenttest

import "errors"

func prepareCodex([]string, string, string) ([]string, error) { return nil, errors.ErrUnsupported }
