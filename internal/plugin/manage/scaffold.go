package manage

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/version"
)

// The templates are programs that build and are tested where they are. Their name is replaced.
//
//go:embed templates/runtime/*.go templates/producer/*.go
var templates embed.FS

// Module is the path of flow's Go module, which a new plugin requires.
const Module = "github.com/flow/flow"

const templateName = "my-plugin"

// A Scaffold is a new plugin's Go module.
type Scaffold struct {
	Name string `json:"name"` // the plugin's, which for a producer starts with preview-
	Kind string `json:"kind"`
	Dir  string `json:"dir"`
}

// New writes the folder flow-plugin-NAME, or for a producer flow-plugin-preview-NAME, in dir: a small working
// plugin, with a conformance test. If sdkDir is not empty, it builds against that checkout of flow.
func New(dir, name, kind, sdkDir string) (Scaffold, error) {
	name = strings.TrimPrefix(name, plugin.FilePrefix)
	s := Scaffold{Name: name, Kind: kind}
	if kind == plugin.Producer {
		s.Name = plugin.ProducerPrefix + strings.TrimPrefix(name, plugin.ProducerPrefix)
	}
	// go build names the binary after the module, and flow finds a plugin by its file's name.
	s.Dir = filepath.Join(dir, plugin.FilePrefix+s.Name)
	description := launch.Description{Kind: kind}
	description.Name = s.Name
	if err := cmp.Or(launch.CheckName(name), description.CheckName()); err != nil {
		return s, fmt.Errorf("cannot make that plugin: %w", err)
	}
	files, err := moduleFiles(filepath.Base(s.Dir), sdkDir)
	if err != nil {
		return s, err
	}
	for _, file := range []string{"main.go", "main_test.go"} {
		content, err := templates.ReadFile("templates/" + kind + "/" + file)
		if err != nil {
			return s, err
		}
		files[file] = strings.ReplaceAll(string(content), templateName, strings.TrimPrefix(s.Name, plugin.ProducerPrefix))
	}
	files[".gitignore"] = "/" + filepath.Base(s.Dir) + "\n"

	if err := os.Mkdir(s.Dir, 0o755); errors.Is(err, fs.ErrExist) {
		return s, fmt.Errorf("%s is there already; choose another name, or move it away", s.Dir)
	} else if err != nil {
		return s, err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(s.Dir, file), []byte(content), 0o644); err != nil {
			return s, errors.Join(err, os.RemoveAll(s.Dir))
		}
	}
	return s, nil
}

// moduleFiles takes a checkout's own requirements and checksums, so that the module builds as it is.
func moduleFiles(name, sdkDir string) (map[string]string, error) {
	goMod := fmt.Sprintf("module %s\n\ngo 1.26.0\n\nrequire %s v%s\n", name, Module, version.Flow)
	if sdkDir == "" {
		return map[string]string{"go.mod": goMod}, nil
	}
	sdkDir, absErr := filepath.Abs(sdkDir)
	theirs, modErr := os.ReadFile(filepath.Join(sdkDir, "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(sdkDir, "go.sum"))
	if errors.Join(absErr, modErr, sumErr) != nil || !strings.HasPrefix(string(theirs), "module "+Module+"\n") {
		return nil, fmt.Errorf("%s is not a checkout of flow; give --sdk the folder that holds flow's go.mod", sdkDir)
	}
	requirements := regexp.MustCompile(`(?ms)^require \(.*?^\)\n`).FindAllString(string(theirs), -1)
	goMod += fmt.Sprintf("\nreplace %s => %s\n\n%s", Module, strconv.Quote(sdkDir), strings.Join(requirements, "\n"))
	return map[string]string{"go.mod": goMod, "go.sum": string(sums)}, nil
}
