package plugin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/internal/xdg"
)

// receiptFormat is the version of a receipt that this flow writes, and the newest that it reads.
const receiptFormat = 1

// A Receipt is NAME/VERSION.json among the installed plugins. Writing it is what
// installs a plugin, so a plugin is installed whole or not at all.
type Receipt struct {
	Format    int       `json:"format"`
	Name      string    `json:"name"`
	Version   string    `json:"version"`
	Kind      string    `json:"kind"`
	Source    string    `json:"source"`
	Installed time.Time `json:"installed"`
	SHA256    string    `json:"sha256"`
	// Stamp is the binary's as it was when it had that checksum. Until the stamp changes, as it
	// does with any write, there is no need to spend longer on hashing than on starting the plugin.
	Stamp string `json:"stamp"`
}

// installDir is empty for a user without a home.
func installDir() string {
	data, err := xdg.DataHome()
	if err != nil {
		return ""
	}
	return filepath.Join(data, "flow", "plugins")
}

func (r Receipt) path() string { return filepath.Join(installDir(), r.Name, r.Version+".json") }

// binary is named by its checksum, so that installing a version again leaves the old one whole until then.
func (r Receipt) binary() string {
	return filepath.Join(installDir(), r.Name, fmt.Sprintf("%s-%.12s", r.Version, r.SHA256), FilePrefix+r.Name)
}

func receiptFiles(name string) []string {
	names, _ := fs.Glob(os.DirFS(filepath.Join(installDir(), name)), "[0-9]*.json")
	return names
}

// IsInstalled says whether flow has installed some version of a plugin.
func IsInstalled(name string) bool { return len(receiptFiles(name)) > 0 }

// receiptsOf returns a plugin's installed versions, newest first.
func receiptsOf(name string) ([]Receipt, error) {
	var receipts []Receipt
	for _, file := range receiptFiles(name) {
		var r Receipt
		content, err := os.ReadFile(filepath.Join(installDir(), name, file))
		if err == nil {
			err = json.Unmarshal(content, &r)
		}
		switch number := strings.TrimSuffix(file, ".json"); {
		case r.Format > receiptFormat:
			return nil, fmt.Errorf("plugin %s was installed in format %d, by a newer flow; upgrade flow", name, r.Format)
		case err != nil || r.Name != name || r.Version != number || version.Check(number) != nil:
			return nil, &Problem{
				fmt.Sprintf("the receipt of plugin %s %s is damaged", name, number),
				"remove it, and install it again: " + shell.Join("flow", "plugin", "remove", name+"@"+number),
			}
		}
		receipts = append(receipts, r)
	}
	slices.SortFunc(receipts, func(a, b Receipt) int { return version.Compare(b.Version, a.Version) })
	return receipts, nil
}

func (r Receipt) verify() error {
	if stamp := files.Stamp(r.binary()); stamp != "" && stamp == r.Stamp {
		return nil
	}
	if sum, err := checksum(r.binary()); err == nil && sum == r.SHA256 {
		return nil
	}
	return &Problem{
		fmt.Sprintf("plugin %s %s has changed since it was installed, so it is not run: %s", r.Name, r.Version, r.binary()),
		fmt.Sprintf("install it again from %s, or remove it: flow plugin remove %s@%s", r.Source, r.Name, r.Version),
	}
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
