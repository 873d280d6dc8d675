// Package event defines what a run stores: the records of its journal, its
// summary and its call records. Every view of a run is made from these.
package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	quickjson "github.com/segmentio/encoding/json"
)

// Format is the version of the journal that this flow writes, and the newest that it
// reads. A record in an older format gains the newer fields as it is read.
const Format = 2

// An Event is one record of a journal: one line of JSON, with the fields of its
// body beside seq, time, type and stage.
type Event struct {
	Seq   int64 // from 1, without gaps
	Time  time.Time
	Stage string // the stage's path; empty for the run as a whole
	Body  Body
}

// FollowsRest says that the run had no process in the time between the event before this one and this one.
func (e Event) FollowsRest() bool {
	switch body := e.Body.(type) {
	case *Launch, *Undo, *Attach, *Detach:
		return true
	case *Message:
		return body.AtRest
	case *Checkpoint:
		return body.AfterCrash
	case *Revert:
		return body.AfterCrash
	}
	return false
}

// EndsAttachment says that whoever was in a conversation has left it by now. A kill leaves no [Detach] to say so.
func (e Event) EndsAttachment() bool {
	switch e.Body.(type) {
	case *Detach, *Launch, *Undo, *Message, *RunEnd:
		return true
	}
	return false
}

// A Body is a pointer to one of this package's record types.
type Body interface {
	// Type is the record's name in the journal.
	Type() string
}

// Type implements [Body].
func (*Launch) Type() string { return "launch" }

// Type implements [Body].
func (*Closing) Type() string { return "closing" }

// Type implements [Body].
func (*RunEnd) Type() string { return "run_end" }

// Type implements [Body].
func (*StageStart) Type() string { return "stage_start" }

// Type implements [Body].
func (*StageEnd) Type() string { return "stage_end" }

// Type implements [Body].
func (*StageFail) Type() string { return "stage_fail" }

// Type implements [Body].
func (*FanOut) Type() string { return "fan_out" }

// Type implements [Body].
func (*SubflowStart) Type() string { return "subflow_start" }

// Type implements [Body].
func (*Question) Type() string { return "question" }

// Type implements [Body].
func (*Verdict) Type() string { return "verdict" }

// Type implements [Body].
func (*CallStart) Type() string { return "call_start" }

// Type implements [Body].
func (*Conversation) Type() string { return "conversation" }

// Type implements [Body].
func (*Activity) Type() string { return "activity" }

// Type implements [Body].
func (*Usage) Type() string { return "usage" }

// Type implements [Body].
func (*CallEnd) Type() string { return "call_end" }

// Type implements [Body].
func (*Checkpoint) Type() string { return "checkpoint" }

// Type implements [Body].
func (*Revert) Type() string { return "revert" }

// Type returns "merge".
func (*Merge) Type() string { return "merge" }

// Type returns "merge_end".
func (*MergeEnd) Type() string { return "merge_end" }

// Type implements [Body].
func (*Undo) Type() string { return "undo" }

// Type implements [Body].
func (*Restore) Type() string { return "restore" }

// Type implements [Body].
func (*Pause) Type() string { return "pause" }

// Type implements [Body].
func (*PauseEnd) Type() string { return "pause_end" }

// Type implements [Body].
func (*Limit) Type() string { return "limit" }

// Type implements [Body].
func (*Message) Type() string { return "message" }

// Type implements [Body].
func (*Heard) Type() string { return "heard" }

// Type implements [Body].
func (*Attach) Type() string { return "attach" }

// Type implements [Body].
func (*Detach) Type() string { return "detach" }

// bodies makes an empty record of each type.
var bodies = map[string]func() Body{
	"launch":        func() Body { return &Launch{} },
	"closing":       func() Body { return &Closing{} },
	"run_end":       func() Body { return &RunEnd{} },
	"stage_start":   func() Body { return &StageStart{} },
	"stage_end":     func() Body { return &StageEnd{} },
	"stage_fail":    func() Body { return &StageFail{} },
	"fan_out":       func() Body { return &FanOut{} },
	"subflow_start": func() Body { return &SubflowStart{} },
	"question":      func() Body { return &Question{} },
	"verdict":       func() Body { return &Verdict{} },
	"call_start":    func() Body { return &CallStart{} },
	"conversation":  func() Body { return &Conversation{} },
	"activity":      func() Body { return &Activity{} },
	"usage":         func() Body { return &Usage{} },
	"call_end":      func() Body { return &CallEnd{} },
	"checkpoint":    func() Body { return &Checkpoint{} },
	"merge":         func() Body { return &Merge{} },
	"merge_end":     func() Body { return &MergeEnd{} },
	"revert":        func() Body { return &Revert{} },
	"undo":          func() Body { return &Undo{} },
	"pause":         func() Body { return &Pause{} },
	"limit":         func() Body { return &Limit{} },
	"restore":       func() Body { return &Restore{} },
	"pause_end":     func() Body { return &PauseEnd{} },
	"message":       func() Body { return &Message{} },
	"heard":         func() Body { return &Heard{} },
	"attach":        func() Body { return &Attach{} },
	"detach":        func() Body { return &Detach{} },
}

// Types returns the names of all the types of record.
func Types() []string { return slices.Sorted(maps.Keys(bodies)) }

// newBody returns nil for a type that it does not know.
func newBody(recordType string) Body {
	if empty := bodies[recordType]; empty != nil {
		return empty()
	}
	return nil
}

// A stamp is read by the standard library even where the quick decoder is at work, which passes over some damage.
type stamp struct{ time.Time }

type header struct {
	Seq   int64  `json:"seq"`
	Time  stamp  `json:"time"`
	Type  string `json:"type"`
	Stage string `json:"stage"`
}

// MarshalJSON returns the record on one line.
func (e Event) MarshalJSON() ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{e.Seq, stamp{e.Time}, e.Body.Type(), e.Stage}); err != nil {
		return nil, err
	}
	line.Truncate(line.Len() - len("}\n"))
	joint := line.Len()
	if err := encoder.Encode(e.Body); err != nil {
		return nil, err
	}
	line.Bytes()[joint] = ',' // every body has a field that is never left out
	return line.Bytes()[:line.Len()-len("\n")], nil
}

// A FormatError is a journal from a newer flow.
type FormatError struct {
	Format      int
	FlowVersion string
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("it is in journal format %d, from flow %s, and this flow reads up to format %d; upgrade flow",
		e.Format, e.FlowVersion, Format)
}

// A versionedHeader is what is read from every record, whatever its body.
type versionedHeader struct {
	header
	Format      int    `json:"format"`
	FlowVersion string `json:"flow_version"`
}

// UnmarshalJSON reads a record. For a launch in a newer format it returns a [*FormatError].
func (e *Event) UnmarshalJSON(data []byte) error {
	if e.unmarshalCommon(data) {
		return nil
	}
	return e.unmarshalAny(data)
}

// unmarshalCommon reads the records that a long run is made of, in one pass and with a decoder that takes a third
// of the time of the standard one. It only guesses at the type, and leaves whatever is amiss to unmarshalAny.
func (e *Event) unmarshalCommon(data []byte) bool {
	_, rest, _ := bytes.Cut(data, []byte(`"type":"`))
	guess, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(guess) {
	case "stage_start":
		var r struct {
			versionedHeader
			StageStart
		}
		return quickjson.Unmarshal(data, &r) == nil && e.take(r.versionedHeader, &r.StageStart)
	case "stage_end":
		var r struct {
			versionedHeader
			StageEnd
		}
		return quickjson.Unmarshal(data, &r) == nil && e.take(r.versionedHeader, &r.StageEnd)
	case "activity":
		var r struct {
			versionedHeader
			Activity
		}
		return quickjson.Unmarshal(data, &r) == nil && e.take(r.versionedHeader, &r.Activity)
	case "checkpoint":
		var r struct {
			versionedHeader
			Checkpoint
		}
		return quickjson.Unmarshal(data, &r) == nil && e.take(r.versionedHeader, &r.Checkpoint)
	case "usage":
		var r struct {
			versionedHeader
			Usage
		}
		return quickjson.Unmarshal(data, &r) == nil && e.take(r.versionedHeader, &r.Usage)
	}
	return false
}

// take makes the event of its parts, and says whether they belong together.
func (e *Event) take(h versionedHeader, body Body) bool {
	*e = Event{Seq: h.Seq, Time: h.Time.Time, Stage: h.Stage, Body: body}
	return h.Type == body.Type() && h.Format <= Format
}

// unmarshalAny takes one pass to learn the type, and another for the body.
func (e *Event) unmarshalAny(data []byte) error {
	var h versionedHeader
	// A field of the wrong type does not keep the others from being read.
	err := json.Unmarshal(data, &h)
	if h.Format > Format {
		return &FormatError{Format: h.Format, FlowVersion: h.FlowVersion}
	}
	if err != nil {
		return err
	}
	*e = Event{Seq: h.Seq, Time: h.Time.Time, Stage: h.Stage, Body: newBody(h.Type)}
	if e.Body == nil {
		return fmt.Errorf("unknown record type %q", h.Type)
	}
	return json.Unmarshal(data, e.Body)
}
