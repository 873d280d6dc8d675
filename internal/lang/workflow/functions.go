package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// A mark travels with a value through an expression.
type mark int

const (
	secretMark   mark = iota
	constantMark      // on a path whose file comes from the snapshot
)

var pureFunctions = sync.OnceValue(func() *hcl.EvalContext { return &hcl.EvalContext{Functions: funcs.Pure()} })

// fileFunctions take a path as their first argument.
var fileFunctions = []string{"file", "fileexists", "fileset", "templatefile"}

// A fileReader is the file system as expressions see it.
type fileReader struct {
	dir      string // where relative paths start
	snapshot *Snapshot
	// recording adds what is missing from the snapshot, rather than finding nothing there.
	recording bool
	// everything treats every path as a constant, as befits what is fixed at launch.
	everything bool
}

// An environment is every function of the language, and the files that they read.
type environment struct {
	functions *hcl.EvalContext
	files     *fileReader
}

func (r *fileReader) environment() environment {
	ctx := r.templateFunctions(new(funcs.Meter), 0)
	ctx.Functions["secret"] = funcs.New(cty.String, secret, funcs.Text("name"))
	return environment{ctx, r}
}

var pathParameter = function.Parameter{Name: "path", Type: cty.String, AllowMarked: true}

// templatefile returns that function for one evaluation, whose limits the templates share.
func (r *fileReader) templatefile(meter *funcs.Meter, depth int) function.Function {
	render := func(at location, args []cty.Value) (cty.Value, error) { return r.render(at, args[0], meter, depth) }
	vars := function.Parameter{Name: "vars", Type: cty.DynamicPseudoType}
	return funcs.NewPartial(cty.String, r.atPath(render), pathParameter, vars)
}

// templateFunctions lacks secret, whose every call must be known at launch.
func (r *fileReader) templateFunctions(meter *funcs.Meter, depth int) *hcl.EvalContext {
	ctx := pureFunctions().NewChild()
	ctx.Functions = map[string]function.Function{
		"file":         funcs.New(cty.String, r.atPath(r.file), pathParameter),
		"fileexists":   funcs.New(cty.Bool, r.atPath(r.fileexists), pathParameter),
		"fileset":      funcs.New(cty.Set(cty.String), r.atPath(r.fileset), pathParameter, funcs.Text("pattern")),
		"templatefile": r.templatefile(meter, depth),
		"env":          envFunction(),
	}
	return ctx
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
		at := location{path: r.resolve(value.Bytes(arg)), constant: r.everything || marks.Has(constantMark)}
		delete(marks, constantMark)
		result, err := impl(at, args[1:])
		if err != nil {
			return cty.NilVal, err
		}
		return result.WithMarks(marks), nil
	}
}

func (r *fileReader) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.dir, path)
}

func (r *fileReader) read(at location) ([]byte, error) {
	if file, ok := r.snapshot.Files[at.path]; ok && at.constant {
		return file.Data, nil
	}
	file, err := File{}, fs.ErrNotExist
	if !at.constant || r.recording {
		file, err = readFile(at.path, value.MaxBytes)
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

// asFault makes [ErrUnreadable] of an error of the file system, unless it says that there is no such file.
func asFault(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	absent := []error{syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL}
	if !ok || slices.Contains(absent, failed.Err) {
		return err
	}
	return fmt.Errorf("%s %w: %w", failed.Path, ErrUnreadable, failed.Err)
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
	return value.Text(string(withoutBOM(data))), err
}

func (r *fileReader) fileexists(at location, _ []cty.Value) (cty.Value, error) {
	names, err := r.list(at, "", func() ([]string, error) {
		switch info, err := os.Stat(at.path); {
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
		return doublestar.Glob(os.DirFS(at.path), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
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

func (r *fileReader) template(at location) (source, hclsyntax.Expression, error) {
	data, err := r.read(at)
	if err != nil {
		return source{}, nil, err
	}
	src := source{name: at.path, text: withoutBOM(data)}
	template, diags := src.parseTemplate()
	return src, template, src.errorOf(diags)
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
		return cty.NilVal, src.errorOf(diags)
	}
	return convert.Convert(text, cty.String)
}

func secret(args []cty.Value) (cty.Value, error) {
	text := os.Getenv(args[0].AsString())
	if text == "" {
		return cty.NilVal, fmt.Errorf("the variable %s is not set", args[0].AsString())
	}
	return value.Text(text).Mark(secretMark), nil
}

func envFunction() function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{funcs.Text("name")},
		VarParam: &function.Parameter{Name: "default", Type: cty.String, AllowNull: true},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			switch text, set := os.LookupEnv(args[0].AsString()); {
			case len(args) > 2:
				return cty.NilVal, errors.New("it takes a name and one default")
			case set:
				return value.Text(text), nil
			case len(args) == 2:
				return args[1], nil
			}
			return cty.NilVal, fmt.Errorf("the variable %s is not set; set it, or give a default", args[0].AsString())
		},
	})
}

func isFileCall(call *hclsyntax.FunctionCallExpr) bool {
	return slices.Contains(fileFunctions, call.Name) && len(call.Args) > 0 && !call.ExpandFinal
}
