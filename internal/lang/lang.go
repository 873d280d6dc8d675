// Package lang loads workflows. It ties together the three parts of the language: config turns HCL
// text into plain structs, check refuses what is wrong before a run, and eval binds inputs and evaluates.
package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// Load reads and checks a workflow, and reads the files that it names by
// constants. Mistakes in the file come all at once, as a [*config.Error].
func Load(path string) (*eval.Workflow, error) { return onlyIfSound(Read(config.Disk, path)) }

// Read is [Load] for an editor. It reads every file from the given file system, and beside a [*config.Error]
// it returns what it could make of the workflow. Such a workflow can be looked at, but must not be run.
func Read(files config.FileSystem, path string) (*eval.Workflow, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := config.ReadFile(files, absolute, config.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no workflow file %s", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the workflow: %w", err)
	}
	return eval.NewLibrary(eval.NewSnapshot(absolute, file), files, true, check.All).Load(path, absolute, nil)
}

// Sketch makes what it can of the syntax of a half-written file at an absolute path, for questions about its names
// and types. It reports nothing, and reads other files only when an answer needs them.
func Sketch(files config.FileSystem, src config.Source, path string, syntax *hclsyntax.Body) *check.Sketch {
	definition, _ := config.DecodeSyntax(src, path, syntax)
	library := eval.NewLibrary(eval.NewSnapshot(path, config.File{Data: src.Text}), files, true, check.All)
	return check.NewSketch(library.Unchecked(definition, nil))
}

// Restore is [Load] from a run's copy. It reads no file. It leaves out the checks that
// only foresee a failure, so that a flow whose checks are stricter still resumes the run.
func Restore(snapshot *eval.Snapshot) (*eval.Workflow, error) {
	library := eval.NewLibrary(snapshot, config.Disk, false, check.Essential)
	return onlyIfSound(library.Load(snapshot.Path, snapshot.Path, nil))
}

func onlyIfSound(w *eval.Workflow, err error) (*eval.Workflow, error) {
	if err != nil {
		return nil, err
	}
	return w, nil
}
