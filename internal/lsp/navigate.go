package lsp

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lang/config"
)

// definition returns nil if the cursor is on no name, or on one that leads nowhere.
func (q *query) definition() *location {
	m, found := q.mentionAtCursor()
	if !found {
		return nil
	}
	if m.name == "" {
		if info, err := q.server.open.Stat(m.path); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		return &location{URI: uriOf(m.path)}
	}
	if in, declaration, found := q.file.project.declaration(m.symbol); found {
		return new(in.location(declaration.at))
	}
	return nil
}

func (q *query) references() (locations []location) {
	wanted, found := q.mentionAtCursor()
	if !found {
		return nil
	}
	for _, f := range q.filesNaming(wanted.symbol, workflowFile, testFile) {
		for _, m := range f.mentions() {
			if m.symbol == wanted.symbol && (m.declaredBy == nil || q.params.Context.IncludeDeclaration) {
				locations = append(locations, f.location(m.at))
			}
		}
	}
	return locations
}

// filesNaming returns the symbol's own file, and the files of some kinds that may name the symbol. It looks at those
// that are open, and in the editor's folders that hold the symbol's file, or else in that file's own folder.
func (q *query) filesNaming(s symbol, kinds ...fileKind) (files []*file) {
	path := s.path
	folders := slices.DeleteFunc(slices.Clone(q.server.folders), func(folder string) bool {
		return !strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
	})
	if len(folders) == 0 {
		folders = []string{filepath.Dir(path)}
	}
	paths := append(q.server.open.paths(), path)
	for _, folder := range folders {
		found, _ := config.FindFiles(folder, func(string) bool { return true }) // An unreadable folder cannot be edited.
		paths = append(paths, found...)
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		d := q.server.open.document(path)
		if d != nil && (path == s.path && d.kind != foreignFile || slices.Contains(kinds, d.kind) && d.mayName(s.name)) {
			files = append(files, q.file.project.fileAt(path))
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil })
}

// mayName spares most files the parsing. It is true of a text that has the name as a word, or may have it in escapes.
func (d *document) mayName(name string) bool {
	isEscaped := func(r rune) bool {
		return bytes.Contains(d.Text, fmt.Appendf(nil, "%04x", r)) || bytes.Contains(d.Text, fmt.Appendf(nil, "%04X", r))
	}
	if name == "" || strings.ContainsFunc(name, isEscaped) {
		return true
	}
	for from := 0; ; from += len(name) {
		i := bytes.Index(d.Text[from:], []byte(name))
		if i < 0 {
			return false
		}
		from += i
		word := d.wordAt(from)
		if word.End.Byte-word.Start.Byte == len(name) {
			return true
		}
		from = max(from, word.End.Byte-len(name))
	}
}

// stageAtCursor returns the mention of a stage that is declared.
func (q *query) stageAtCursor() (mention, error) {
	m, found := q.mentionAtCursor()
	if !found || m.kind != config.AStage {
		return m, errors.New("flow can rename only a stage, so put the cursor on the name of one")
	}
	if _, _, declared := q.file.project.declaration(m.symbol); !declared {
		return m, fmt.Errorf("there is no stage %q to rename", m.name)
	}
	return m, nil
}

func (q *query) prepareRename() (span, error) {
	m, err := q.stageAtCursor()
	return q.file.span(m.at), err
}

// rename changes every mention of a stage, or refuses to change any.
func (q *query) rename() (workspaceEdit, error) {
	edit, name := workspaceEdit{map[string][]textEdit{}}, q.params.NewName
	stage, err := q.stageAtCursor()
	if err != nil || name == stage.name {
		return edit, err
	}
	if err := config.CheckName(name); err != nil {
		return edit, fmt.Errorf("%q cannot be the name of a stage: %w", name, err)
	}
	if name == config.End || name == config.Fail {
		return edit, fmt.Errorf("%q is the target of an edge, so choose another name", name)
	}
	workflow := q.file.project.fileAt(stage.path)
	taken := func(m mention) bool { return m.symbol == symbol{config.AStage, name, stage.path} }
	if i := slices.IndexFunc(workflow.mentions(), taken); i >= 0 {
		return edit, fmt.Errorf("the name %q is in use at %s", name, workflow.lineOf(workflow.mentions()[i]))
	}
	for _, f := range q.filesNaming(stage.symbol, testFile) { // One workflow cannot name the stages of another.
		if _, whole := f.syntax(); !whole {
			return edit, fmt.Errorf("fix the syntax of %s first, or a use of the stage could be missed", filepath.Base(f.path))
		}
		for _, m := range f.mentions() {
			if m.symbol != stage.symbol {
				continue
			}
			if string(m.at.SliceBytes(f.Text)) != m.name {
				return edit, fmt.Errorf("write the name at %s without escapes first", f.lineOf(m))
			}
			edit.Changes[f.uri] = append(edit.Changes[f.uri], textEdit{f.span(m.at), name})
		}
	}
	return edit, nil
}

func (f *file) lineOf(m mention) string {
	return fmt.Sprintf("%s:%d", filepath.Base(f.path), f.position(m.at.Start.Byte).Line+1)
}
