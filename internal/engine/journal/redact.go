package journal

import (
	"strings"

	"github.com/flow/flow/host/event"
)

// These are the lengths, in bytes, at which texts in a record are cut.
const (
	longestError    = 16 << 10
	longestActivity = 8 << 10
	longestSubject  = 100
)

// redactRecord takes the secrets out of a record's free text, and cuts that to
// length. The record's values lost theirs when they were stored. Names and
// paths stay as they are, since the engine must find them again.
func (j *Journal) redactRecord(body event.Body) {
	switch body := body.(type) {
	case *event.Launch:
		j.redactLaunch(body)
	case *event.Closing:
		j.redactRecord(&body.RunEnd)
	case *event.RunEnd:
		body.Error = j.secrets.Clip(body.Error, longestError)
		j.redactFailure(body.Failure)
	case *event.Pause:
		body.Detail = j.secrets.Clip(body.Detail, longestActivity)
	case *event.StageStart:
		body.Description = j.secrets.Text(body.Description)
	case *event.StageEnd:
		body.Error = j.secrets.Clip(body.Error, longestError)
	case *event.StageFail:
		body.Error = j.secrets.Clip(body.Error, longestError)
	case *event.Checkpoint:
		body.Error = j.secrets.Clip(body.Error, longestError)
	case *event.Verdict:
		body.Feedback = strings.ToValidUTF8(j.secrets.Text(body.Feedback), "\uFFFD")
	case *event.Message:
		body.Text = strings.ToValidUTF8(j.secrets.Text(body.Text), "\uFFFD")
	case *event.Activity:
		body.Tool, body.Text = j.secrets.Clip(body.Tool, longestActivity), j.secrets.Clip(body.Text, longestActivity)
		body.Output, body.Edit = j.keepEnds(body.Output), j.keepEnds(body.Edit)
	case *event.CallEnd:
		if j.redactFailure(body.Failure); body.Answer != nil {
			body.Answer.Problems = j.secrets.Texts(body.Answer.Problems)
		}
	}
}

// keepEnds redacts a tool's text, and takes the middle out of a long one, since a program's verdict comes last.
func (j *Journal) keepEnds(text string) string {
	const half = longestActivity / 2
	if text = j.secrets.Text(text); len(text) > longestActivity {
		start, end := text[:half], text[len(text)-half:]
		if i := strings.LastIndexByte(start, '\n'); i > 0 {
			start = start[:i]
		}
		if i := strings.IndexByte(end[:half-1], '\n'); i >= 0 {
			end = end[i+1:]
		}
		text = start + "\n[The middle is left out.]\n" + end
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (j *Journal) redactLaunch(launch *event.Launch) {
	// A secret can span lines, so the first line is taken only afterwards.
	firstLine, _, _ := strings.Cut(strings.TrimSpace(j.secrets.Text(launch.Subject)), "\n")
	launch.Subject = j.secrets.Clip(strings.TrimSpace(firstLine), longestSubject)
	for name, text := range launch.Labels {
		launch.Labels[name] = j.secrets.Text(text)
	}
	for _, plugins := range [][]event.Plugin{launch.Runtimes, launch.Producers} {
		for i := range plugins {
			plugins[i].Warnings = j.secrets.Texts(plugins[i].Warnings)
		}
	}
	if launch.Resume != nil {
		launch.Resume.Note = j.secrets.Text(launch.Resume.Note)
		if launch.Resume.Message != nil {
			j.redactRecord(launch.Resume.Message)
		}
	}
}

func (j *Journal) redactFailure(failure *event.Failure) {
	if failure != nil {
		failure.Message = j.secrets.Clip(failure.Message, longestActivity)
	}
}

// RedactCall redacts a call's record in place, as [Journal.WriteCall] does. Its
// warnings, refusals and looks are copied from activities, which are redacted already.
func (j *Journal) RedactCall(record *event.CallRecord) {
	for _, text := range []*string{&record.Prompt, &record.Request, &record.Text, &record.Stderr} {
		*text = j.secrets.Text(*text)
	}
	record.Output, record.Problems = j.secrets.JSON(record.Output), j.secrets.Texts(record.Problems)
	j.redactFailure(record.Failure)
}

// StoreError returns the text of an error as a value, redacted and cut as in a record.
func (j *Journal) StoreError(err error) (event.Value, error) {
	return j.storeRedactedText(j.secrets.Clip(err.Error(), longestError))
}
