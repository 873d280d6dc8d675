package lsp

import "github.com/flow/flow/internal/lang/config"

// format does what flow fmt does. It leaves a file with a syntax error alone and says nothing, since the diagnostics
// show that error, and an editor may ask at every save.
func format(open workspace, d *document) ([]textEdit, error) {
	switch formatted, changed, err := config.Format(open, d.path); {
	case changed:
		return []textEdit{{span{End: d.position(len(d.Text))}, string(formatted)}}, nil
	case err != nil && config.DiagnosticsOf(err) == nil:
		return nil, err
	}
	return nil, nil
}
