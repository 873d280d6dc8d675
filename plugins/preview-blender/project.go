package blender

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func extensions() []string { return []string{".blend", ".glb", ".gltf", ".obj", ".stl", ".ply", ".fbx"} }

// checkProject refuses what needs no Blender to be seen as wrong.
func checkProject(path string) error {
	if !filepath.IsAbs(path) || !slices.Contains(extensions(), strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("cannot preview %s: give a file that ends in one of %s", path, strings.Join(extensions(), " "))
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the project %s does not exist", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("the project %s is not a file", path)
	case info.Size() == 0:
		return fmt.Errorf("the project %s is empty: save it again", path)
	}
	return nil
}

// A release is Blender's major version times 100, plus its minor version, as in a file's header.
type release int

func (r release) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

// blameVersion adds the likely cause to the failure of a file from a newer Blender.
// Such a file is not refused beforehand, because many of them do open.
func blameVersion(err error, path string, w *worker) error {
	saved := savedBy(path)
	if saved <= w.Release || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("it was saved by Blender %s, which is newer than this Blender %s: install %[1]s or later (%[3]w)",
		saved, w.Version, err)
}

// savedBy reads a .blend file's header. It returns 0 if there is none to read.
func savedBy(path string) release {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var content io.Reader = io.NewSectionReader(file, 0, 64)
	if unzipped, err := gzip.NewReader(file); err == nil {
		content = unzipped
	}
	header, _ := io.ReadAll(io.LimitReader(content, 17))
	// BLENDER-v405 up to 4.5, and then BLENDER17-01v0500.
	match := regexp.MustCompile(`^BLENDER(?:[-_]|\d\d-\d\d)[vV](\d{3,4})`).FindSubmatch(header)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(string(match[1]))
	return release(number)
}
