package view

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"

	"github.com/flow/flow/internal/words"
	"github.com/flow/flow/internal/workflowtest"
)

// A TestReport is all that flow test found.
type TestReport struct {
	Passed  int                       `json:"passed"`
	Failed  int                       `json:"failed"`
	Tests   []workflowtest.TestResult `json:"tests"`
	Untaken []workflowtest.Untaken    `json:"untaken"`
}

// Add counts a result in.
func (r *TestReport) Add(result workflowtest.TestResult) {
	if r.Tests = append(r.Tests, result); result.Passed {
		r.Passed++
	} else {
		r.Failed++
	}
}

// TestResult tells of one test as it ends.
func (o *Output) TestResult(result workflowtest.TestResult) {
	mark := span{"✓ ", green}
	if !result.Passed {
		mark = span{"✗ ", red}
	}
	facts := dotted(result.File, words.Milliseconds(result.ElapsedMS))
	lines := []line{{mark, {result.Name + "  ", plain}, {facts, faint}}}
	for text := range strings.Lines(words.Clean(result.Failure)) {
		lines = append(lines, line{{detailIndent + strings.TrimSuffix(text, "\n"), plain}})
	}
	if !result.Passed && len(result.Route) > 0 {
		lines = append(lines, wrap("route: "+strings.Join(result.Route, " → "), detailIndent, faint, o.stderr.width())...)
	}
	_ = o.stderr.print(lines...)
}

// TestReport prints the totals, and what no test took.
func (o *Output) TestReport(report TestReport) error {
	if o.JSON {
		return Document(o, report)
	}
	var lines []line
	for _, untaken := range report.Untaken {
		lines = append(lines, line{{"not taken in " + untaken.Path, yellow}})
		if len(untaken.Stages) > 0 {
			lines = append(lines, wrap("stages: "+strings.Join(untaken.Stages, ", "), "  ", plain, o.stdout.width())...)
		}
		if len(untaken.Edges) > 0 {
			lines = append(lines, wrap("edges: "+strings.Join(untaken.Edges, ", "), "  ", plain, o.stdout.width())...)
		}
	}
	totals := fmt.Sprintf("%d passed, %d failed", report.Passed, report.Failed)
	return o.stdout.print(append(lines, line{{totals, bold}})...)
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Seconds float64 `xml:"time,attr"`
	Failure string  `xml:"failure,omitempty"`
}

// WriteJUnit writes the report in the form that CI servers read.
func (r *TestReport) WriteJUnit(path string) error {
	suite := junitSuite{Name: "flow test", Tests: len(r.Tests), Failures: r.Failed}
	for _, result := range r.Tests {
		seconds := float64(result.ElapsedMS) / 1e3
		suite.Cases = append(suite.Cases, junitCase{result.Name, result.File, seconds, result.Failure})
	}
	content, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(content)+"\n"), 0o644)
}
