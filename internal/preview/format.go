// Package preview reads previews in the format of HKUDS/CLI-Anything, whichever
// tool has published them. Package publish writes them.
//
// There are three layers. A bundle is one immutable preview. A session's
// session.json is the live head, and its trajectory.json the append-only history:
//
//	ROOT/SOFTWARE/RECIPE/BUNDLE_ID/  manifest.json  summary.json  artifacts/
//	ROOT/SOFTWARE/live/SESSION_NAME/ session.json  trajectory.json  current -> ../../RECIPE/BUNDLE_ID
package preview

import (
	"encoding/json"
	"time"
)

// The versions of the three layers.
const (
	BundleProtocol     = "preview-bundle/v1"
	SessionProtocol    = "preview-live/v1"
	TrajectoryProtocol = "preview-trajectory/v1"
)

// The names of the format's files and folders.
const (
	ManifestFile   = "manifest.json"
	SummaryFile    = "summary.json"
	SessionFile    = "session.json"
	TrajectoryFile = "trajectory.json"
	CurrentLink    = "current"
	LiveDir        = "live"
)

// MonitorLock is a file in a session of flow's, which is locked for as long as its monitor lives.
const MonitorLock = "monitor.lock"

// The kinds and statuses of a bundle, and the statuses of a session.
const (
	Capture = "capture"
	Diff    = "diff"

	OK      = "ok"
	Partial = "partial" // the picture is not quite the project; the warnings say how

	Active  = "active"
	Stopped = "stopped"
)

// The modes of a session.
const (
	Manual = "manual" // steps come only from pushes
	Poll   = "poll"   // a monitor also publishes each save
)

// A Time is written in UTC with microseconds. One that cannot be read is zero.
type Time struct{ time.Time }

// Now returns the time as precisely as the format keeps it.
func Now() Time { return Time{time.Now().UTC().Truncate(time.Microsecond)} }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	return []byte(t.UTC().Format(`"2006-01-02T15:04:05.000000Z"`)), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Time) UnmarshalJSON(data []byte) error {
	if t.Time.UnmarshalJSON(data) != nil {
		*t = Time{}
	}
	return nil
}

// A Manifest is a bundle's manifest.json.
type Manifest struct {
	ProtocolVersion string     `json:"protocol_version"`
	BundleID        string     `json:"bundle_id"`
	BundleKind      string     `json:"bundle_kind"`
	Software        string     `json:"software"`
	Recipe          string     `json:"recipe"`
	Status          string     `json:"status"`
	CreatedAt       Time       `json:"created_at"`
	CacheKey        string     `json:"cache_key"`
	Generator       Generator  `json:"generator"`
	Source          Source     `json:"source"`
	SummaryPath     string     `json:"summary_path"`
	Artifacts       []Artifact `json:"artifacts"`
	Warnings        []string   `json:"warnings,omitempty"`
	// SourceBundles, of a diff, are the bundles before and after.
	SourceBundles json.RawMessage `json:"source_bundles,omitempty"`
}

// Generator says what made a bundle.
type Generator struct {
	EntryPoint     string `json:"entry_point"`
	HarnessVersion string `json:"harness_version"`
	Command        string `json:"command"`
	Backend        string `json:"backend,omitempty"` // the tool and its version
	// Options, which only flow records, are the producer's, as they were given.
	Options map[string]string `json:"options,omitempty"`
}

// Source says what a bundle shows.
type Source struct {
	ProjectPath        string `json:"project_path"`
	ProjectName        string `json:"project_name"`
	ProjectFingerprint string `json:"project_fingerprint"`

	// Some producers of CLI-Anything have these instead.
	CapturePath        string `json:"capture_path,omitempty"`
	CaptureFingerprint string `json:"capture_fingerprint,omitempty"`
}

// The roles of the artifacts of a diff. Those of a capture are in package sdk.
const (
	Before    = "before"
	After     = "after"
	DiffImage = "diff"
	DiffJSON  = "diff-json"
)

// Tile is the role of a part of a picture that is too long to be read whole.
const Tile = "tile"

// An Artifact is one file of a bundle.
type Artifact struct {
	ID           string  `json:"artifact_id"`
	Role         string  `json:"role"`
	Kind         string  `json:"kind"`
	Label        string  `json:"label"`
	MediaType    string  `json:"media_type"`
	Path         string  `json:"path"` // relative to the bundle, with slashes
	Bytes        int64   `json:"bytes"`
	Width        int     `json:"width,omitempty"`
	Height       int     `json:"height,omitempty"`
	Duration     float64 `json:"duration_s,omitempty"`
	RenderMethod string  `json:"render_method,omitempty"`
	// TileOf, which only flow records, is the id of the picture that a tile is cut from.
	TileOf string `json:"tile_of,omitempty"`
}

// A Summary is a bundle's summary.json.
type Summary struct {
	Headline    string          `json:"headline"`
	Facts       json.RawMessage `json:"facts"` // a flat object, in its producer's order
	Warnings    []string        `json:"warnings"`
	NextActions []string        `json:"next_actions"`
}

// A Session is session.json: the head of a live session.
type Session struct {
	ProtocolVersion string `json:"protocol_version"`
	Software        string `json:"software"`
	Recipe          string `json:"recipe"`
	Status          string `json:"status"`
	LiveMode        string `json:"live_mode"`
	SessionName     string `json:"session_name"`
	ProjectPath     string `json:"project_path"`
	ProjectName     string `json:"project_name"`
	CreatedAt       Time   `json:"created_at"`
	UpdatedAt       Time   `json:"updated_at"`
	StoppedAt       Time   `json:"stopped_at,omitzero"`
	RefreshHintMS   int    `json:"refresh_hint_ms"`
	SourcePollMS    int    `json:"source_poll_ms"`
	// Options are the producer's, as they were given.
	Options map[string]string `json:"options,omitempty"`

	CurrentLink         string `json:"current_link"`
	CurrentBundleID     string `json:"current_bundle_id"`
	CurrentBundleDir    string `json:"current_bundle_dir"`
	CurrentManifestPath string `json:"current_manifest_path"`
	CurrentSummaryPath  string `json:"current_summary_path"`
	CurrentCached       bool   `json:"current_cached"`
	CurrentStepID       string `json:"current_step_id"`
	LatestCommand       string `json:"latest_command"`
	LatestPublishReason string `json:"latest_publish_reason"`

	History                   []Step            `json:"history,omitempty"` // newest first, one for each bundle, 12 at most
	BundleCount               int               `json:"bundle_count"`
	TrajectoryPath            string            `json:"trajectory_path"`
	TrajectoryProtocolVersion string            `json:"trajectory_protocol_version"`
	TrajectoryStepCount       int               `json:"trajectory_step_count"`
	TrajectorySummary         TrajectorySummary `json:"trajectory_summary"`

	SourceState SourceState `json:"source_state"`
	Poller      Poller      `json:"poller"`

	PublishCommand string `json:"publish_command"`
	WatchCommand   string `json:"watch_command"`
	InspectCommand string `json:"inspect_command"`
	HTMLCommand    string `json:"html_command"`
}

// SourceState says how the project stands against the head.
type SourceState struct {
	LastRenderedFingerprint string `json:"last_rendered_fingerprint"`
	LastRenderedAt          Time   `json:"last_rendered_at"`
	LastPublishReason       string `json:"last_publish_reason"`
	// LastError is why the project as it is now could not be rendered. The head is then out of date.
	LastError   string `json:"last_error,omitempty"`
	LastErrorAt Time   `json:"last_error_at,omitzero"`
}

// Poller says whether a process follows the project.
type Poller struct {
	Running bool `json:"running"`
	// LastCaptureError is why the last render of a stopped session failed.
	LastCaptureError   string `json:"last_capture_error,omitempty"`
	LastCaptureErrorAt Time   `json:"last_capture_error_at,omitzero"`
}

// A TrajectorySummary is the end of a trajectory, small enough to print.
type TrajectorySummary struct {
	ProtocolVersion     string `json:"protocol_version"`
	Software            string `json:"software"`
	Recipe              string `json:"recipe"`
	StepCount           int    `json:"step_count"`
	CurrentStepID       string `json:"current_step_id"`
	LatestCommand       string `json:"latest_command"`
	LatestPublishReason string `json:"latest_publish_reason"`
	LatestBundleID      string `json:"latest_bundle_id"`
	RecentSteps         []Step `json:"recent_steps"` // the last three, without their paths
}

// A Trajectory is trajectory.json: all that a session has published.
type Trajectory struct {
	ProtocolVersion string `json:"protocol_version"`
	Software        string `json:"software"`
	Recipe          string `json:"recipe"`
	SessionName     string `json:"session_name"`
	ProjectPath     string `json:"project_path"`
	ProjectName     string `json:"project_name"`
	CreatedAt       Time   `json:"created_at"`
	UpdatedAt       Time   `json:"updated_at"`
	StepCount       int    `json:"step_count"`
	CurrentStepID   string `json:"current_step_id"`
	Steps           []Step `json:"steps"` // oldest first
}

// The reasons for a step.
const (
	LiveStart  = "live-start"
	ManualPush = "manual-push"
	AutoPoll   = "auto-poll"
)

// A Step binds a command to the bundle that it led to. Its paths are absolute,
// so in a session that has been copied they lead nowhere.
type Step struct {
	StepID            string `json:"step_id"`
	StepIndex         int    `json:"step_index"`
	BundleID          string `json:"bundle_id"`
	BundleDir         string `json:"bundle_dir,omitempty"`
	ManifestPath      string `json:"manifest_path,omitempty"`
	SummaryPath       string `json:"summary_path,omitempty"`
	CreatedAt         Time   `json:"created_at,omitzero"` // the bundle's
	Status            string `json:"status"`
	Cached            bool   `json:"cached"`
	PublishReason     string `json:"publish_reason"`
	Command           string `json:"command"`
	CommandStartedAt  Time   `json:"command_started_at,omitzero"`
	CommandFinishedAt Time   `json:"command_finished_at"`
	SourceFingerprint string `json:"source_fingerprint,omitempty"`
	StageLabel        string `json:"stage_label,omitempty"`
	Note              string `json:"note,omitempty"`
	// AgentCalls, in a run, are the calls that were made since the previous step.
	AgentCalls []int `json:"agent_calls,omitempty"`
}
