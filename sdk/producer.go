package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// A Producer makes previews of one kind of project with a real tool. Its plugin is
// named preview-NAME. A process serves a whole run or live session, one render at a
// time, so it can keep its tool warm; flow ends whatever it leaves running. For
// previews that are wanted at the same time, flow starts more processes.
type Producer interface {
	Plugin

	// Recipes is quick and starts no other program. The first is the default.
	Recipes() []Recipe

	// Render writes a recipe's artifacts into Job.OutDir, and changes nothing else,
	// least of all the project. An error names the cause, and the remedy if there is one.
	// With an error, return the Dependencies found so far: a live session tries again when one changes.
	Render(ctx context.Context, job Job) (Rendering, error)
}

// A Recipe is one way of previewing a project.
type Recipe struct {
	Name        string
	Description string
	Roles       []string // of the artifacts that it makes
}

// A Job asks for one preview. Of its Settings only Dir, Options, WorkflowDir and TempDir are set.
type Job struct {
	Settings

	Project string // an absolute path, or a URL with one of Description.Schemes; see [Scheme]
	Recipe  string // the name of one of Recipes
	OutDir  string // an empty folder

	// Confined says that an agent has asked for this preview. The project may then reach nothing on the network but Hosts.
	Confined bool
	Hosts    Hosts
}

// Hosts are places on the network. Each is HOST:PORT, or HOST for any port, with an IPv6 address in brackets.
type Hosts []string

// Include says whether a URL is on one of the hosts.
func (h Hosts) Include(u *url.URL) bool {
	name := strings.TrimSuffix(u.Host, ":"+u.Port())
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return name != "" && slices.ContainsFunc(h, func(host string) bool {
		return strings.EqualFold(host, name) || strings.EqualFold(host, name+":"+port)
	})
}

// Scheme returns, in lower case, that of a project which is a URL, and "" for a file.
// A URL starts with its scheme and "://".
func Scheme(project string) string {
	scheme, _, found := strings.Cut(strings.ToLower(project), "://")
	if !found || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-.") != "" {
		return ""
	}
	return scheme
}

// A Rendering is what a producer has made. flow fingerprints it, caches it and publishes it as a bundle.
type Rendering struct {
	Artifacts []Artifact

	// Dependencies are the absolute paths of the other files that shaped the picture,
	// or would have if they existed. A folder stands for the list of its entries.
	Dependencies []string
	// Volatile says that something which is no file, such as a server, shaped the picture. flow cannot
	// tell when that changes, so it does not cache the picture. Nor does it ever cache that of a URL.
	Volatile bool

	Headline string          // one line on what is shown
	Facts    json.RawMessage // an object of strings, numbers and bools, for an agent to read
	// Warnings are the ways in which the picture is not the project as it is. Any makes the bundle partial.
	Warnings    []string
	NextActions []string
}

// The roles that flow's pages and its preview stage know. There may be others.
const (
	Hero     = "hero"         // the one picture to look at first
	Gallery  = "gallery"      // more pictures
	Clip     = "preview-clip" // a video
	Metadata = "metadata"     // JSON, which flow preview diff compares value by value
)

// An Artifact is one file of a preview.
type Artifact struct {
	ID        string // unique in the rendering, and the same in the next
	Role      string
	Label     string // for people
	MediaType string
	Path      string // relative to Job.OutDir

	Width, Height   int     // of a picture or a video
	DurationSeconds float64 // of a video
	Method          string  // how it was made, such as the render engine
}

// A SampleFile is a file of a small project, which the conformance suite renders.
type SampleFile struct {
	Name    string
	Content []byte
	Changed []byte // other content, which changes the picture; nil if there is none
	Broken  []byte // content with which the project cannot be rendered; nil if there is none
}
