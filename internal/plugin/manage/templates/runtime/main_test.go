package main

import (
	"testing"

	"github.com/flow/flow/sdk/conformance"
)

func TestConformance(t *testing.T) {
	// Live makes real calls. Once those cost money, point the tool at a stand-in with Env, or turn it off.
	conformance.Test(t, ".", conformance.Options{Live: true})
}
