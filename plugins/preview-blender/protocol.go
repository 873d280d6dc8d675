package blender

import "encoding/json"

// The plugin and its worker exchange lines of JSON; worker/protocol.py is the other side.
// The worker starts with a greeting, and answers a request with an opening and then a result.

// A reply holds one of those answers, or the error that ends the request.
type reply struct {
	Value json.RawMessage `json:"value"`
	Error string          `json:"error"`
}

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

// An opening says that the project has been read, so a later crash is the render's.
type opening struct{}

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
