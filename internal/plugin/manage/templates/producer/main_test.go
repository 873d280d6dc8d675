package main

import (
	"testing"

	"github.com/flow/flow/sdk/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Test(t, ".", conformance.Options{})
}
