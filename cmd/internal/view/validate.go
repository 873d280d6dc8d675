package view

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/validate"
	"github.com/flow/flow/internal/words"
)

type validationReport struct {
	Valid       bool         `json:"valid"`
	Files       []string     `json:"files"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type diagnostic struct {
	File    string     `json:"file"`
	Summary string     `json:"summary"`
	Detail  string     `json:"detail"`
	Range   *textRange `json:"range"` // null for a problem with the file as a whole
}

// A textRange ends just before End. It has no byte offsets, which a BOM or CRLF would shift.
type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func positionOf(p hcl.Pos) position { return position{p.Line, p.Column} }

// Validations prints the problems on stderr, and the verdict on stdout.
func (o *Output) Validations(validations []validate.Result) error {
	report, faulty := validationReport{Diagnostics: []diagnostic{}}, 0
	for _, v := range validations {
		if report.Files = append(report.Files, v.Path); v.Err != nil {
			faulty++
			report.Diagnostics = slices.Concat(report.Diagnostics, diagnosticsOf(v))
			o.Problem(v.Err)
			o.Note("")
		}
	}
	if report.Valid = faulty == 0; o.JSON {
		return Document(o, report)
	}
	switch all := len(validations); {
	case all == 1 && report.Valid:
		return o.stdout.print(line{{"✓ ", green}, {words.Clean(report.Files[0]) + " is valid", plain}})
	case all == 1:
		return o.stdout.print(line{{"✗ ", red}, {words.Clean(report.Files[0]) + " is not valid", plain}})
	case report.Valid:
		return o.stdout.print(line{{"✓ ", green}, {fmt.Sprintf("%d workflows are valid", all), plain}})
	default:
		return o.stdout.print(line{{"✗ ", red}, {fmt.Sprintf("problems in %d of %d workflows", faulty, all), plain}})
	}
}

func diagnosticsOf(v validate.Result) (all []diagnostic) {
	refusal, ok := errors.AsType[*config.Error](v.Err)
	if !ok {
		return []diagnostic{{File: v.Path, Summary: "Unreadable workflow", Detail: v.Err.Error()}}
	}
	for _, d := range refusal.Diagnostics {
		shown := diagnostic{File: v.Path, Summary: d.Summary, Detail: d.Detail}
		if at := d.Subject; at != nil {
			shown.File, shown.Range = at.Filename, &textRange{positionOf(at.Start), positionOf(at.End)}
		}
		all = append(all, shown)
	}
	return all
}
