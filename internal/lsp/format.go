package lsp

import "github.com/flow/flow/internal/lang/config"

// format does what flow fmt does. It leaves a file with a syntax error alone and says nothing, since the diagnostics
// show that error, and an editor may ask at every save.
func (q *query) format() ([]textEdit, error) {
	f := q.file
	if !f.whole {
		return nil, nil
	}
	formatted, changed, err := config.Format(q.server.open, f.path)
	if !changed {
		return nil, err
	}
	return []textEdit{{span{End: f.position(len(f.Text))}, string(formatted)}}, nil
}
