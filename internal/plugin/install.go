package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/version"
)

// stagingName is where an install is put together. Installs take turns, so one that was killed is cleared by the next.
const stagingName = ".installing"

// withInstallDir runs one change of the installed plugins at a time.
func withInstallDir(ctx context.Context, change func(dir string) error) error {
	dir := installDir()
	if dir == "" {
		return errors.New("cannot tell where to install plugins; set HOME or XDG_DATA_HOME")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := filelock.Wait(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Release()
	return change(dir)
}

// Install fetches a plugin, has it describe itself, and installs it beside its other versions.
func Install(ctx context.Context, pool *proc.Pool, source Source) (r Receipt, err error) {
	if source, err = source.resolve(); err != nil {
		return r, err
	}
	err = withInstallDir(ctx, func(dir string) error {
		staging := filepath.Join(dir, stagingName)
		if err := os.RemoveAll(staging); err != nil {
			return err
		}
		if err := os.Mkdir(staging, 0o700); err != nil {
			return err
		}
		defer os.RemoveAll(staging)
		binary, err := source.fetch(ctx, pool, staging)
		if err != nil {
			return err
		}
		if r, err = describe(ctx, pool, binary, source); err != nil {
			return err
		}
		return r.commit(binary)
	})
	if err != nil {
		err = fmt.Errorf("cannot install %s: %w", source.shown(), err)
	}
	return r, err
}

func describe(ctx context.Context, pool *proc.Pool, binary string, source Source) (Receipt, error) {
	sum, err := checksum(binary)
	if err != nil {
		return Receipt{}, err
	}
	name := filepath.Base(source.shown())
	ctx, cancel := WithCheckTimeout(ctx, name)
	defer cancel()
	found, running, err := Plugin{Name: name, Path: binary}.Open(ctx, pool, "")
	if err != nil {
		return Receipt{}, err
	}
	running.Close()
	d := found.Description
	if err := errors.Join(d.CheckName(), version.Check(d.Version)); err != nil {
		return Receipt{}, fmt.Errorf("%w; its author must fix its description", err)
	}
	return Receipt{
		Format: receiptFormat, Name: d.Name, Version: d.Version, Kind: d.Kind,
		Source: source.shown(), Installed: time.Now().UTC().Truncate(time.Second), SHA256: sum,
	}, nil
}

func (r *Receipt) commit(binary string) error {
	if err := os.MkdirAll(filepath.Dir(r.binary()), 0o700); err != nil {
		return err
	}
	if err := os.Rename(binary, r.binary()); err != nil {
		return err
	}
	r.Stamp = files.Stamp(r.binary())
	content, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	partial := filepath.Join(installDir(), stagingName, "receipt")
	if err := files.WriteVia(partial, r.path(), append(content, '\n'), 0o600, files.SyncContent); err != nil {
		return err
	}
	return removeUnusedBinaries(r.Name)
}

// removeUnusedBinaries removes the binaries that no receipt names, and a plugin's folder once it is empty.
func removeUnusedBinaries(name string) error {
	receipts, err := receiptsOf(name)
	if err != nil {
		return nil //nolint:nilerr // what a damaged receipt names is not known, so all stays
	}
	dir := filepath.Join(installDir(), name)
	binaries, _ := fs.Glob(os.DirFS(dir), "*/"+FilePrefix+name)
	for _, binary := range binaries {
		path := filepath.Join(dir, binary)
		if !slices.ContainsFunc(receipts, func(r Receipt) bool { return r.binary() == path }) {
			err = errors.Join(err, os.RemoveAll(filepath.Dir(path)))
		}
	}
	if len(receipts) == 0 {
		os.Remove(dir)
	}
	return err
}

// Remove undoes the install of one version of a plugin, or of all for "". It returns the versions.
func Remove(ctx context.Context, name, only string) (removed []string, err error) {
	if err := launch.CheckName(name); err != nil {
		return nil, err
	}
	err = withInstallDir(ctx, func(dir string) error {
		for _, file := range receiptFiles(name) {
			if number := strings.TrimSuffix(file, ".json"); only == "" || only == number {
				if err := os.Remove(filepath.Join(dir, name, file)); err != nil {
					return err
				}
				removed = append(removed, number)
			}
		}
		return removeUnusedBinaries(name)
	})
	if err == nil && removed == nil {
		err = fmt.Errorf("flow has not installed %s\nflow plugin list", strings.TrimSuffix(name+"@"+only, "@"))
	}
	return removed, err
}
