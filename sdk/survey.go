package sdk

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk/proto"
)

// A Surveyor is a [Runtime] that knows what decides its checks. While none of that
// changes, flow may remember a check that has passed, and so save a start of the tool.
type Surveyor interface {
	// Survey is quick, and does not start the tool. It returns the zero value if the check
	// could depend on anything that it cannot name, such as a sign-in that is in a keyring.
	Survey(ctx context.Context, settings Settings) Survey
}

// A Survey is all that decides a check, beside the plugin itself, the settings and the variables.
type Survey struct {
	// Files are the absolute paths of the tool, its sign-in and its configuration. They
	// need not exist, and a folder stands for all that is in it. If there are none, flow always checks.
	Files []string
	// Facts are whatever else counts. flow stores only a hash.
	Facts []string

	// These are as in [Health]. They decide how an agent is confined, so flow never takes them from its memory.
	Sandboxed  bool
	StatePaths []string
}

func (s *runtimeServer) Survey(ctx context.Context, settings *proto.Settings) (*proto.SurveyResponse, error) {
	forgetHandshake()
	var survey Survey
	if surveyor, can := s.runtime.(Surveyor); can {
		survey = surveyor.Survey(ctx, decodeSettings(settings))
	}
	return &proto.SurveyResponse{
		Files: encodeTexts(survey.Files), Facts: encodeTexts(survey.Facts),
		Sandboxed: survey.Sandboxed, StatePaths: encodeTexts(survey.StatePaths),
	}, nil
}

func encodeTexts(texts []string) (encoded [][]byte) {
	for _, text := range texts {
		encoded = append(encoded, []byte(text))
	}
	return encoded
}

// InstalledFiles returns the files that change when a tool is upgraded. It returns none unless the program on PATH is
// in the tool's npm package, or is its own Linux executable: a script or a version manager could start any version.
func (s Settings) InstalledFiles(name, npmPackage string) []string {
	found := s.Command(context.Background(), name)
	path, err := filepath.EvalSymlinks(found.Path)
	if found.Err != nil || err != nil {
		return nil
	}
	inModules := "/node_modules/" + npmPackage + "/"
	if before, _, ok := strings.Cut(path, inModules); ok {
		files := []string{path, before + inModules + "package.json"}
		if node := s.Command(context.Background(), "node"); node.Err == nil {
			files = append(files, node.Path)
		}
		return files
	}
	// A version manager's link leads to the manager, which has another name.
	isNamed := filepath.Base(path) == name || strings.HasSuffix(filepath.Dir(path), "/"+name+"/versions")
	if isNamed && isLargeExecutable(path) {
		return []string{path}
	}
	return nil
}

// isLargeExecutable tells a whole agent from a small program that starts one.
func isLargeExecutable(path string) bool {
	const least, magic = 32 << 20, "\x7fELF"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	info, err := file.Stat()
	return err == nil && info.Size() >= least && string(start) == magic
}

// ProjectPaths returns where a tool may look for a project's settings of these names: in
// the working directory, in every folder above it, and in the main checkout of a Git worktree.
func (s Settings) ProjectPaths(names ...string) (paths []string) {
	resolved, _ := filepath.EvalSymlinks(s.Dir) // a directory that is missing has no settings
	for _, start := range slices.Compact([]string{s.Dir, resolved}) {
		for dir, below := start, ""; filepath.IsAbs(dir) && dir != below; dir, below = filepath.Dir(dir), dir {
			paths = append(paths, PathsIn(dir, names...)...)
			link, _ := os.ReadFile(filepath.Join(dir, ".git")) // it is a file only in a worktree or a submodule
			if main, _, ok := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); ok {
				if !filepath.IsAbs(main) {
					main = filepath.Join(dir, main)
				}
				paths = append(paths, PathsIn(main, names...)...)
			}
		}
	}
	return paths
}

// PathsIn returns the paths that some names have in a folder.
func PathsIn(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// Mentions says whether any of some files holds any of the texts. A file that cannot be read holds none.
func Mentions(files []string, texts ...string) bool {
	return slices.ContainsFunc(files, func(path string) bool {
		content, _ := os.ReadFile(path)
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) })
	})
}
