package blender

import (
	"encoding/json"
	"fmt"
)

// The plugin and its worker exchange lines of JSON; worker/protocol.py is the other side.
// The worker starts with a greeting, and answers a request three times: with the release that
// saved the project, with nothing once it has opened it, and with a result. So a crash can be placed.

// A reply holds one of those answers, or the error that ends the request.
type reply struct {
	Value        json.RawMessage `json:"value"`
	Error        string          `json:"error"`
	Dependencies []string        `json:"dependencies"` // beside an error
}

// A projectError is one that the worker has reported, with the files in which the cure may lie.
type projectError struct {
	text         string
	dependencies []string
}

func (e *projectError) Error() string { return e.text }

type greeting struct {
	Version string  `json:"version"`
	Release release `json:"release"`
	Binary  string  `json:"binary"`
}

type request struct {
	Project string  `json:"project"`
	OutDir  string  `json:"out_dir"`
	Shots   []shot  `json:"shots"`
	Options options `json:"options"`
	HasGL   bool    `json:"has_gl"`
}

// A release is Blender's major version times 100, plus its minor version. It is 0 if unknown.
type release int

func (r release) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

type result struct {
	Pictures     map[string]picture `json:"pictures"` // by the ids of the shots
	Metadata     string             `json:"metadata"` // the name of a file
	Facts        json.RawMessage    `json:"facts"`
	Dependencies []string           `json:"dependencies"`
	Warnings     []warning          `json:"warnings"`
}

type picture struct {
	File    string  `json:"file"`
	Width   int     `json:"width"`
	Height  int     `json:"height"`
	Seconds float64 `json:"seconds"`
	Engine  string  `json:"engine"`
}

type warning struct {
	Text   string `json:"text"`
	Remedy string `json:"remedy"` // empty if there is nothing to do
}
