package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// A fileReader is the file system as expressions see it.
type fileReader struct {
	dir      string // Relative paths start here.
	snapshot *Snapshot
	disk     config.FileSystem
	// recording adds what is missing from the snapshot, rather than finding nothing there.
	recording bool
	// everything treats every path as a constant, as befits what is fixed at launch.
	everything bool
}

// reader returns the files as the workflow's expressions see them in a run.
func (l *Library) reader(w *Workflow) *fileReader {
	return &fileReader{dir: w.Dir(), snapshot: l.snapshot, disk: l.files}
}

// A location is an absolute path, and whether it is read from the snapshot.
type location struct {
	path     string
	constant bool
}

// atPath resolves a function's first argument, and hands impl the rest.
func (r *fileReader) atPath(impl func(location, []cty.Value) (cty.Value, error)) funcs.Impl {
	return func(args []cty.Value) (cty.Value, error) {
		arg, marks := args[0].Unmark()
		at := location{path: resolvePath(r.dir, value.Bytes(arg)), constant: r.everything || marks.Has(constantMark)}
		delete(marks, constantMark)
		result, err := impl(at, args[1:])
		if err != nil {
			return cty.NilVal, err
		}
		return result.WithMarks(marks), nil
	}
}

func resolvePath(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (r *fileReader) read(at location) ([]byte, error) {
	if file, ok := r.snapshot.Files[at.path]; ok && at.constant {
		return file.Data, nil
	}
	file, err := config.File{}, fs.ErrNotExist
	if !at.constant || r.recording {
		file, err = config.ReadFile(r.disk, at.path, value.MaxBytes)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && at.constant:
		return nil, fmt.Errorf(`there is no file %s at launch; a relative path starts at the workflow's folder, `+
			`and a file that the run makes is read as "${run.dir}/NAME"`, at.path)
	case err == nil && at.constant:
		r.snapshot.Files[at.path] = file
	}
	return file.Data, asFault(err)
}

// asFault makes [config.ErrUnreadable] of an error of the file system, unless it says that there is no such file.
func asFault(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	absent := []error{syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL}
	if !ok || slices.Contains(absent, failed.Err) {
		return err
	}
	return fmt.Errorf("%s %w: %w", failed.Path, config.ErrUnreadable, failed.Err)
}

// list answers a question about the file system, from the snapshot if it is a constant one.
func (r *fileReader) list(at location, pattern string, look func() ([]string, error)) ([]string, error) {
	key := at.path + "\n" + pattern
	if names, ok := r.snapshot.Listings[key]; at.constant && (ok || !r.recording) {
		return names, nil
	}
	names, err := look()
	if err == nil && at.constant {
		r.snapshot.Listings[key] = names
	}
	return names, asFault(err)
}

func (r *fileReader) file(at location, _ []cty.Value) (cty.Value, error) {
	data, err := r.read(at)
	return value.Text(string(config.WithoutBOM(data))), err
}

func (r *fileReader) fileexists(at location, _ []cty.Value) (cty.Value, error) {
	names, err := r.list(at, "", func() ([]string, error) {
		switch info, err := r.disk.Stat(at.path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a directory, not a file", at.path)
		}
		return []string{filepath.Base(at.path)}, nil
	})
	return cty.BoolVal(len(names) > 0), err
}

func (r *fileReader) fileset(at location, args []cty.Value) (cty.Value, error) {
	pattern := filepath.Clean(value.Bytes(args[0]))
	if !filepath.IsLocal(pattern) {
		return cty.NilVal, function.NewArgErrorf(1, "the pattern must stay below the path; put its start in the path")
	}
	names, err := r.list(at, pattern, func() ([]string, error) {
		return doublestar.Glob(r.disk.Folder(at.path), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	})
	if len(names) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	paths := make([]cty.Value, len(names))
	for i, name := range names {
		paths[i] = value.Text(name)
	}
	return cty.SetVal(paths), err
}

func (r *fileReader) template(at location) (config.Source, hclsyntax.Expression, error) {
	data, err := r.read(at)
	if err != nil {
		return config.Source{}, nil, err
	}
	src := config.Source{Name: at.path, Text: config.WithoutBOM(data)}
	template, diags := src.ParseTemplate()
	return src, template, src.ErrorOf(diags)
}

func (r *fileReader) render(at location, vars cty.Value, meter *funcs.Meter, depth int) (cty.Value, error) {
	const deepest = 16
	if depth == deepest {
		return cty.NilVal, fmt.Errorf("templates are nested %w of %d", funcs.ErrLimit, deepest)
	}
	if err := meter.CountTemplate(); err != nil {
		return cty.NilVal, err
	}
	if !vars.Type().IsObjectType() && !vars.Type().IsMapType() {
		return cty.NilVal, function.NewArgErrorf(1, "the variables are an object, such as { name = input.name }")
	}
	src, template, err := r.template(at)
	if err != nil {
		return cty.NilVal, err
	}
	if at.constant {
		markConstantPaths(template, isTemplateConstant)
	}
	ctx := r.templateFunctions(meter, depth+1)
	ctx.Variables = vars.AsValueMap()
	if ctx.Variables == nil {
		ctx.Variables = map[string]cty.Value{}
	}
	text, diags := meter.Evaluate(template, ctx)
	if fault := funcs.FirstFault(diags); fault != nil {
		return cty.NilVal, fmt.Errorf("in %s: %w", filepath.Base(at.path), fault)
	} else if diags.HasErrors() {
		return cty.NilVal, src.ErrorOf(diags)
	}
	return convert.Convert(text, cty.String)
}
