package host_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readAPIPage(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/go-api.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// exports returns the exported names in a folder as the page writes them: a method after its type, others after prefix.
func exports(t *testing.T, dir, prefix string) (names []string) {
	t.Helper()
	add := func(prefix string, name *ast.Ident) {
		if name.IsExported() {
			names = append(names, prefix+name.Name)
		}
	}
	// These methods only make their types errors, JSON or records.
	ofInterfaces := []string{"Error", "Unwrap", "MarshalJSON", "UnmarshalJSON", "Type"}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.TypeSpec:
				add(prefix, node.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					add(prefix, name)
				}
			case *ast.FuncDecl:
				if node.Recv == nil {
					add(prefix, node.Name)
					break
				}
				receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")
				if token.IsExported(receiver) && !slices.Contains(ofInterfaces, node.Name.Name) {
					add(receiver+".", node.Name)
				}
			default:
				return true
			}
			return false
		})
	}
	return names
}

func TestThePageNamesExactlyWhatIsExported(t *testing.T) {
	page := readAPIPage(t)
	names := slices.Concat(exports(t, ".", "host."), exports(t, "workflow", "workflow."), exports(t, "event", ""))
	for _, name := range names {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("%s is exported, and docs/go-api.md does not name it", name)
		}
	}
	for _, named := range regexp.MustCompile("`((?:host|workflow|Run|History)\\.\\w+)`").FindAllStringSubmatch(page, -1) {
		if !slices.Contains(names, named[1]) {
			t.Errorf("docs/go-api.md names %s, which is not exported", named[1])
		}
	}
}

func TestThePagesExampleRuns(t *testing.T) {
	page, dir := readAPIPage(t), t.TempDir()
	block := func(language string) string {
		_, rest, _ := strings.Cut(page, "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	for name, language := range map[string]string{"greet.hcl": "hcl", "main.go": "go"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(block(language)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// The file lies outside this module, so the compiler lets it import no internal package.
	program := filepath.Join(dir, "greet")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, filepath.Join(dir, "main.go"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.CommandContext(t.Context(), program)
	run.Dir = dir
	if output, err := run.CombinedOutput(); err != nil || string(output) != block("text") {
		t.Errorf("it has ended with %v, and printed:\n%s\nwant:\n%s", err, output, block("text"))
	}
}
