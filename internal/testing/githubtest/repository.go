package githubtest

import (
	"fmt"
	"slices"
)

// A Repository is what the stand-in knows beside Git's contents.
type Repository struct {
	// Permissions has admin, write or read by login. Any other login is no user.
	Permissions map[string]string `json:"permissions"`
	// Viewer is the login of the token's owner.
	Viewer   string    `json:"viewer"`
	Issues   []Issue   `json:"issues"`
	Pulls    []Pull    `json:"pulls"`
	Comments []Comment `json:"comments"`
	Checks   []Check   `json:"checks"`
	Faults   []Fault   `json:"faults"`
}

// An Issue is open unless it says otherwise.
type Issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Body   string `json:"body"`
	Label  string `json:"label"`
	Closed bool   `json:"closed"`
}

// A Pull is a pull request into main.
type Pull struct {
	Number int    `json:"number"`
	Branch string `json:"branch"`
	Body   string `json:"body"`
	State  string `json:"state"` // OPEN if it is empty
	Fork   bool   `json:"fork"`
	Closes []int  `json:"closes"` // the issues that GitHub has linked to it
}

// A Comment is in the conversation of an issue or a pull request, unless it has a Path or a Review.
type Comment struct {
	ID       int    `json:"id"`
	On       int    `json:"on"`
	By       string `json:"by"`
	Body     string `json:"body"`
	Path     string `json:"path"`     // the file whose line it is on
	ReplyTo  int    `json:"reply_to"` // the first comment of its thread
	Resolved bool   `json:"resolved"` // of the first comment of a thread
	Review   string `json:"review"`   // the state of the review whose summary it is
}

// A Check is a job of GitHub Actions that runs on every commit. Time passes only as gh asks for a commit's checks.
type Check struct {
	Name string `json:"name"`
	// Needs is text without which a commit fails it.
	Needs string `json:"needs"`
	Log   string `json:"log"` // if it is empty, the log has expired
	// For its first looks GitHub knows nothing of it, then only that its workflow is queued, and then that it runs.
	Unknown int `json:"unknown"`
	Queued  int `json:"queued"`
	Running int `json:"running"`
}

// A Fault meets the first request whose method, path and body hold the text On.
type Fault struct {
	On    string `json:"on"`
	Kind  string `json:"kind"`
	Taken bool   `json:"taken"`
}

// These are the kinds of fault. With the last two the request takes effect, and only its answer is lost.
const (
	Limit          = "limit"
	SecondaryLimit = "secondary limit"
	BadGateway     = "bad gateway"
	Hang           = "hang"
)

func issueURL(number int) string { return fmt.Sprintf("%s/issues/%d", webURL, number) }

func pullURL(number int) string { return fmt.Sprintf("%s/pull/%d", webURL, number) }

// collect describes each item, and leaves out those for which describe returns nil.
func collect[T any](items []T, describe func(T) object) (described []object) {
	for _, item := range items {
		described = append(described, describe(item))
	}
	return slices.DeleteFunc(described, func(o object) bool { return o == nil })
}

// progress says how far a check has come on a commit, in the words of the GraphQL API.
func (s *Server) progress(check Check, commit string) string {
	switch looks := s.looks[commit]; {
	case looks <= check.Unknown:
		return ""
	case looks <= check.Unknown+check.Queued:
		return "QUEUED"
	case looks <= check.Unknown+check.Queued+check.Running:
		return "IN_PROGRESS"
	}
	return "COMPLETED"
}

func (s *Server) head(pull Pull) string {
	commit, _ := s.git("rev-parse", "--verify", "--quiet", "refs/heads/"+pull.Branch)
	return commit
}

// conflicts is true of a pull request that cannot be merged. GitHub starts no workflow for one.
func (s *Server) conflicts(pull Pull) bool {
	_, clean := s.git("merge-tree", "--write-tree", "main", pull.Branch)
	return !clean
}
