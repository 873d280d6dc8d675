package agenttest

import "errors"

func preparePi([]string, string, string) ([]string, error) { return nil, errors.ErrUnsupported }
