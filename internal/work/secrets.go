package work

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A SecretFinder returns the secrets that some content holds, as the name of each by its text.
type SecretFinder func(content []byte) map[string]string

// A secretPlace says where in a snapshot's file a secret is, so that its value need not be stored.
type secretPlace struct {
	Name   string `json:"name"`
	Blob   string `json:"blob"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// NoteSecrets records where the files that a span changes hold secrets, for [NotedSecrets].
func (t *Tracker) NoteSecrets(span Span, find SecretFinder) error {
	changes, err := t.Changes(span.From, span.To)
	if err != nil {
		return err
	}
	before := len(t.record.Secrets)
	err = t.readBlobs(changes, func(id string, content []byte) {
		for text, name := range find(content) {
			place := secretPlace{name, id, bytes.Index(content, []byte(text)), len(text)}
			if !t.notedSecrets[text] && !slices.Contains(t.record.Secrets, place) {
				t.record.Secrets = append(t.record.Secrets, place)
			}
			t.notedSecrets[text] = true
		}
	})
	if err != nil || len(t.record.Secrets) == before {
		return err
	}
	return t.save()
}

// NotedSecrets reads the secrets that the trackers below root have seen back from their snapshots.
// It returns the name of each by its text. What Git no longer has cannot be shown in a diff either.
func NotedSecrets(root string) map[string]string {
	secrets := map[string]string{}
	entries, _ := os.ReadDir(root) // a run without checkpoints has no such folder
	for _, entry := range entries {
		record, _ := readTracker(filepath.Join(root, entry.Name()))
		repo := repository{dir: record.CommonDir}.with("GIT_DIR=.")
		for _, place := range record.Secrets {
			content, _ := repo.output("", "cat-file", "blob", place.Blob)
			if end := place.Offset + place.Length; 0 <= place.Offset && place.Offset < end && end <= len(content) {
				secrets[strings.Clone(content[place.Offset:end])] = place.Name
			}
		}
	}
	return secrets
}

// EncodesSecret says whether a patch of a span could have a secret in Git's encoding of binary files.
func (t *Tracker) EncodesSecret(span Span, find SecretFinder) (found bool, err error) {
	changes, err := t.CountedChanges(span.From, span.To)
	isBinary := func(c Change) bool { return c.Added+c.Removed == 0 }
	if err != nil || !slices.ContainsFunc(changes, isBinary) {
		return false, err
	}
	// A text file is encoded too if Git takes it and a binary one for the two sides of a rename.
	changes = without(changes, func(c Change) bool { return !isBinary(c) && !c.Created() && !c.Deleted() })
	err = t.readBlobs(changes, func(_ string, content []byte) { found = found || len(find(content)) > 0 })
	return found, err
}

// readBlobs calls use with the old and the new content of each changed file.
func (t *Tracker) readBlobs(changes []Change, use func(id string, content []byte)) error {
	ids := pathSet{}
	for _, c := range changes {
		ids.add(c.Old.ID, c.New.ID)
	}
	if delete(ids, ""); len(ids) == 0 {
		return nil
	}
	output, writer := io.Pipe()
	defer output.Close()
	go func() {
		input := strings.Join(ids.sorted(), "\n") + "\n"
		writer.CloseWithError(t.shadow.stream(input, writer, "cat-file", "--batch=%(objectsize)", "--buffer"))
	}()
	blobs := bufio.NewReader(output)
	for _, id := range ids.sorted() {
		var size int
		if _, err := fmt.Fscanln(blobs, &size); err != nil {
			return fmt.Errorf("cannot read the object %s: %w", id, err)
		}
		content := make([]byte, size+len("\n"))
		if _, err := io.ReadFull(blobs, content); err != nil {
			return err
		}
		use(id, content[:size])
	}
	return nil
}
