package blender

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func extensions() []string {
	return []string{".blend", ".glb", ".gltf", ".obj", ".stl", ".ply", ".fbx"}
}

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
