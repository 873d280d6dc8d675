package preview

import (
	"cmp"
	"encoding/json"
	"path/filepath"
)

// A BundleReport describes a bundle in the shape of cli-hub's "previews inspect --json".
type BundleReport struct {
	BundleDir     string            `json:"bundle_dir"`
	Manifest      json.RawMessage   `json:"manifest"`
	Summary       json.RawMessage   `json:"summary"`
	ArtifactCount int               `json:"artifact_count"`
	Trajectory    *TrajectoryReport `json:"trajectory"` // null: only sessions have one
	// Problems, which cli-hub does not have, say what could not be read.
	Problems []string `json:"problems,omitempty"`
}

// A SessionReport is the same for a session.
type SessionReport struct {
	SessionDir    string            `json:"session_dir"`
	Session       json.RawMessage   `json:"session"`
	CurrentBundle *BundleReport     `json:"current_bundle"`
	Trajectory    *TrajectoryReport `json:"trajectory"`
	Problems      []string          `json:"problems,omitempty"`
}

// A TrajectoryReport is a [Timeline] in a report.
type TrajectoryReport struct {
	Protocol             Nullable     `json:"protocol"`
	StepCount            int          `json:"step_count"`
	CurrentStepID        Nullable     `json:"current_step_id"`
	PublishedBundleCount int          `json:"published_bundle_count"` // the steps that have a bundle
	RecentCommand        Nullable     `json:"recent_command"`
	RecentPublishReason  Nullable     `json:"recent_publish_reason"`
	RecentBundleID       Nullable     `json:"recent_bundle_id"`
	Entries              []StepReport `json:"entries"` // oldest first
	Mode                 string       `json:"mode"`
	SourcePath           Nullable     `json:"source_path"`
	SourceLabel          string       `json:"source_label"`
}

// A StepReport is a [Step] in a report. Its paths are where the bundle belongs now, not where it was published.
type StepReport struct {
	OrderIndex        int      `json:"order_index"`
	StepIndex         int      `json:"step_index"`
	StepID            Nullable `json:"step_id"`
	StepLabel         Nullable `json:"step_label"`
	Command           Nullable `json:"command"`
	CommandStartedAt  *Time    `json:"command_started_at"`
	CommandFinishedAt *Time    `json:"command_finished_at"`
	TimelineReadyAt   *Time    `json:"timeline_ready_at"`
	PublishReason     Nullable `json:"publish_reason"`
	BundleID          Nullable `json:"bundle_id"`
	BundleDir         Nullable `json:"bundle_dir"`
	ManifestPath      Nullable `json:"manifest_path"`
	SummaryPath       Nullable `json:"summary_path"`
	Status            Nullable `json:"status"`
	StageLabel        Nullable `json:"stage_label"`
	Note              Nullable `json:"note"`
	AgentCalls        []int    `json:"agent_calls,omitempty"`
}

// A Nullable is a string that is written as null when it is empty.
type Nullable string

// MarshalJSON implements [json.Marshaler].
func (s Nullable) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

func nullableTime(t Time) *Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// Report describes the bundle, and checks that its artifacts can be opened.
func (b *Bundle) Report() BundleReport {
	report := BundleReport{
		BundleDir: b.Dir, Manifest: b.rawManifest, Summary: b.rawSummary, ArtifactCount: len(b.Manifest.Artifacts),
	}
	if report.Summary == nil {
		report.Summary = json.RawMessage("{}")
	}
	if b.SummaryErr != nil {
		report.Problems = append(report.Problems, b.SummaryErr.Error())
	}
	for _, artifact := range b.Manifest.Artifacts {
		if err := b.Check(artifact); err != nil {
			report.Problems = append(report.Problems, err.Error())
		}
	}
	return report
}

// Report describes the session, its current bundle and all of its steps.
func (l *Live) Report() SessionReport {
	report := SessionReport{SessionDir: l.Dir, Session: l.rawHead}
	if current, err := l.Current(); err == nil {
		report.CurrentBundle = new(current.Report())
	} else {
		report.Problems = append(report.Problems, err.Error())
	}
	timeline := l.Timeline()
	if timeline.Err != nil {
		report.Problems = append(report.Problems, timeline.Err.Error())
	}
	if len(timeline.Steps) > 0 {
		report.Trajectory = l.timelineReport(timeline)
	}
	return report
}

func (l *Live) timelineReport(timeline Timeline) *TrajectoryReport {
	report := &TrajectoryReport{
		Protocol: TrajectoryProtocol, StepCount: max(len(timeline.Steps), l.Head.TrajectoryStepCount),
		Mode: "trajectory", SourcePath: Nullable(l.TrajectoryPath()), SourceLabel: l.trajectoryFile(),
	}
	if timeline.FromHistory {
		report.Protocol = Nullable(l.Head.TrajectoryProtocolVersion)
		report.Mode, report.SourcePath, report.SourceLabel = "legacy-history", "", "session.history"
	}
	for i, step := range timeline.Steps {
		entry := StepReport{
			OrderIndex: i, StepIndex: cmp.Or(step.StepIndex, i+1), StepID: Nullable(step.StepID),
			Command: Nullable(step.Command), PublishReason: Nullable(step.PublishReason),
			CommandStartedAt: nullableTime(step.CommandStartedAt), CommandFinishedAt: nullableTime(step.CommandFinishedAt),
			TimelineReadyAt: nullableTime(step.CreatedAt), BundleID: Nullable(step.BundleID), Status: Nullable(step.Status),
			StepLabel: Nullable(step.StageLabel), StageLabel: Nullable(step.StageLabel),
			Note: Nullable(step.Note), AgentCalls: step.AgentCalls,
		}
		if dir, ok := l.bundleDir(step.BundleID); ok {
			entry.BundleDir = Nullable(dir)
			entry.ManifestPath = Nullable(filepath.Join(dir, ManifestFile))
			entry.SummaryPath = Nullable(filepath.Join(dir, SummaryFile))
		}
		if step.BundleID != "" {
			report.PublishedBundleCount++
			report.RecentBundleID, report.RecentPublishReason = entry.BundleID, entry.PublishReason
		}
		report.CurrentStepID, report.RecentCommand = entry.StepID, cmp.Or(entry.Command, report.RecentCommand)
		report.Entries = append(report.Entries, entry)
	}
	return report
}
