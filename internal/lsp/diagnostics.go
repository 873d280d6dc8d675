package lsp

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/validate"
	"github.com/flow/flow/internal/workflowtest"
)

// mostDiagnostics keeps a file that is wrong throughout from flooding the editor.
const mostDiagnostics = 200

// diagnose returns what flow validate says of a workflow, or what flow test would refuse in a file of tests.
func diagnose(d *document, files watchedFiles, plugins check.Describer) (diagnostics []diagnostic) {
	aboutWholeFile := func(message string) {
		diagnostics = []diagnostic{{Severity: errorSeverity, Source: "flow", Message: message}}
	}
	defer survivePanic(aboutWholeFile)
	err := findMistakes(d, files, plugins)
	problems := config.DiagnosticsOf(err)
	if err != nil && problems == nil {
		aboutWholeFile(config.Capital(err.Error()) + ".")
	}
	p := newProject(files.workspace)
	for _, problem := range problems[:min(len(problems), mostDiagnostics)] {
		diagnostics = append(diagnostics, p.diagnostic(d, problem))
	}
	return diagnostics
}

func findMistakes(d *document, files config.FileSystem, plugins check.Describer) error {
	if d.kind == testFile {
		return workflowtest.Foresee(files, d.path)
	}
	return validate.File(files, d.path, plugins)
}

// diagnostic shows a problem that is in another file at the attribute which leads there.
func (p *project) diagnostic(d *document, problem *hcl.Diagnostic) diagnostic {
	message := strings.TrimSuffix(problem.Summary+": "+value.Restore(problem.Detail), ": ")
	shown := diagnostic{Severity: errorSeverity, Source: "flow", Message: message}
	if cause, _ := hcl.DiagnosticExtra[error](problem); errors.Is(cause, validate.ErrNotInstalled) {
		shown.Severity, shown.Message = informationSeverity, problem.Detail+"."
	}
	at := problem.Subject
	if at == nil {
		return shown
	}
	if at.Filename == d.path {
		shown.Range = d.span(*at)
		return shown
	}
	shown.Message = fmt.Sprintf("In %s, line %d: %s", filepath.Base(at.Filename), at.Start.Line, shown.Message)
	if other := p.fileAt(at.Filename); other != nil {
		shown.Related = []related{{other.location(*at), problem.Summary}}
	}
	if way, found := p.wayTo(p.fileAt(d.path), at.Filename, map[string]bool{}); found {
		shown.Range = d.span(way)
	}
	return shown
}

// wayTo returns the place where a file names the workflow at a path, or one that leads to it.
func (p *project) wayTo(from *file, path string, seen map[string]bool) (hcl.Range, bool) {
	if from == nil || seen[from.path] {
		return hcl.Range{}, false
	}
	seen[from.path] = true
	for _, m := range from.mentions() {
		if m.kind != config.AWorkflowFile {
			continue
		}
		if _, leads := p.wayTo(p.fileAt(m.path), path, seen); leads || m.path == path {
			return m.at, true
		}
	}
	return hcl.Range{}, false
}
