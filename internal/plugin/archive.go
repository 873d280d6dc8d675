package plugin

import (
	"archive/tar"
	"archive/zip"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// unpack takes the one plugin out of an archive, and returns its path. Any other file is the plugin itself.
func unpack(file, to string) (string, error) {
	archive, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	magic := make([]byte, 2)
	_, _ = archive.ReadAt(magic, 0) // a shorter file is no archive

	u := unpacker{to: to}
	switch string(magic) {
	case "\x1f\x8b":
		err = u.readTar(archive)
	case "PK":
		err = u.readZip(file)
	default:
		return file, nil
	}
	if isDamage(err) {
		return "", fmt.Errorf("the archive is cut short or damaged; fetch or pack it again: %w", err)
	}
	if err == nil && len(u.found) != 1 {
		err = fmt.Errorf("the archive must hold one file named %sNAME, and it has %q; unpack it, and name the binary",
			FilePrefix, u.found)
	}
	return to, err
}

func isDamage(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	signs := []error{io.ErrUnexpectedEOF, gzip.ErrHeader, gzip.ErrChecksum, zip.ErrFormat, zip.ErrChecksum}
	return corrupt || slices.ContainsFunc(signs, func(sign error) bool { return errors.Is(err, sign) })
}

type unpacker struct {
	to    string
	found []string
}

// take writes to a path of its own, never to the entry's, and still refuses an archive that tries its luck.
func (u *unpacker) take(name string, mode fs.FileMode, content io.Reader) error {
	if !filepath.IsLocal(strings.ReplaceAll(name, `\`, "/")) {
		return fmt.Errorf("the archive holds %q, which leads out of it; do not trust it, and tell its publisher", name)
	}
	// A dot marks a checksum or a signature beside the binary.
	if base := path.Base(name); !mode.IsRegular() || !strings.HasPrefix(base, FilePrefix) || strings.Contains(base, ".") {
		return nil
	}
	if u.found = append(u.found, name); len(u.found) > 1 {
		return nil
	}
	return writeFile(u.to, content, 0o500)
}

func (u *unpacker) readTar(archive io.Reader) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the archive is not a complete .tar.gz: %w", err)
		}
		if err := u.take(header.Name, header.FileInfo().Mode(), entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) readZip(file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.take(entry.Name, entry.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
