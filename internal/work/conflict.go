package work

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A conflict is the note on a merge that a person or an agent has to finish.
type conflict struct {
	Who      string   `json:"who"`
	Messages []string `json:"messages"` // Git's
	Tree     string   `json:"tree"`     // as the merge has left it
	// Marked has the files with markers, and how many lines of each look like a marker in the work itself.
	// The paths are quoted, as in a pathSet.
	Marked map[string]int `json:"marked"`
	// Companions are the files that stand for the markers where there can be none.
	Companions pathSet `json:"companions"`
}

const ownPattern = `<{7} ` + currentSide + `|>{7} ` + incomingSide

var (
	// ownMarker still finds one that was indented, or made into a comment.
	ownMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(ownPattern) })
	anyMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(?:<{7}|\|{7}|={7}|>{7})(?:\s|$)|` + ownPattern)
	})
)

func count(marker *regexp.Regexp, content []byte) int { return len(marker.FindAllIndex(content, -1)) }

// The versions of a file in a conflict are its base, the current one and the incoming one. Each may be missing.
type versions [3]Entry

// parseConflicts reads what git merge-tree -z prints after the tree.
func parseConflicts(listed []string) (files map[string]versions, messages []string) {
	files = map[string]versions{}
	// First comes "MODE ID STAGE\tPATH" for each version, and an empty field.
	for ; len(listed) > 0 && listed[0] != ""; listed = listed[1:] {
		facts, name, _ := strings.Cut(listed[0], "\t")
		parts, file := strings.Fields(facts), files[name]
		file[parts[2][0]-'1'] = Entry{parts[0], parts[1]}
		files[name] = file
	}
	// Each message then has a number, that many paths, a type and a text.
	for listed = listed[min(1, len(listed)):]; len(listed) > 0; {
		paths, err := strconv.Atoi(listed[0])
		if err != nil || len(listed) < paths+3 {
			break
		}
		if strings.HasPrefix(listed[paths+1], "CONFLICT") {
			messages = append(messages, strings.TrimSpace(listed[paths+2]))
		}
		listed = listed[paths+3:]
	}
	return files, messages
}

// noteConflict gives a companion to each file of a conflict that has no markers, such as a binary or a deleted
// one. Otherwise nothing would tell a conflict that was resolved from one that nobody has looked at.
func (t *Tracker) noteConflict(tree string, listed []string, who string) (withCompanions, note string, err error) {
	files, messages := parseConflicts(listed)
	c := conflict{Who: who, Messages: messages, Marked: map[string]int{}, Companions: pathSet{}}
	explanation, err := t.shadow.feed(strings.Join(messages, "\n")+"\n\n"+
		"Put the file beside this one right, and then delete this one.\n", "hash-object", "-w", "--stdin")
	if err != nil {
		return "", "", err
	}
	var added []Change
	accompany := func(name string, entry Entry) {
		for _, taken := t.blob(tree + ":" + name); taken; _, taken = t.blob(tree + ":" + name) {
			name += "_"
		}
		c.Companions.add(name)
		added = append(added, Change{Path: name, New: entry})
	}
	for name, file := range files {
		base, _ := t.blob(file[0].ID)
		current, hasCurrent := t.blob(file[1].ID)
		incoming, hasIncoming := t.blob(file[2].ID)
		merged, _ := t.blob(tree + ":" + name)
		hasMarkers := count(ownMarker(), merged) > max(count(ownMarker(), current), count(ownMarker(), incoming))
		switch {
		case hasMarkers:
			c.Marked[strconv.Quote(name)] = count(anyMarker(), current) +
				max(0, count(anyMarker(), incoming)-count(anyMarker(), base))
		case hasCurrent && hasIncoming && !bytes.Equal(merged, incoming):
			accompany(name+".INCOMING", file[2])
		case hasCurrent || hasIncoming:
			accompany(name+".CONFLICT", Entry{"100644", explanation})
		}
	}
	if len(c.Marked)+len(added) == 0 {
		accompany("MERGE.CONFLICT", Entry{"100644", explanation})
	}
	if c.Tree, err = t.withEntries(tree, added); err != nil {
		return "", "", err
	}
	content, err := json.Marshal(c)
	if err == nil {
		note, _, err = t.writeNote(content)
	}
	return c.Tree, note, err
}

// blob returns the content of a file in Git's objects, if there is one by that name.
func (t *Tracker) blob(name string) (content []byte, found bool) {
	if name == "" {
		return nil, false
	}
	text, err := t.shadow.output("", "cat-file", "-p", name)
	return []byte(text), err == nil
}

// An Unresolved is what is left to do about a conflict. Its paths are from the top of the checkout.
type Unresolved struct {
	Who        string   // whose work was coming in
	Messages   []string // Git's
	Marked     []string // the files that still have markers
	Companions []string // the files that stand for markers, and are still there
}

// Paths returns all the files that keep the conflict from being resolved.
func (u Unresolved) Paths() []string { return slices.Concat(u.Marked, u.Companions) }

// Unresolved looks at the files for what is left of the conflict in a note. now is the latest snapshot.
func (t *Tracker) Unresolved(note, now string) (Unresolved, error) {
	var c conflict
	content, err := t.readNote(note)
	if err = cmp.Or(err, json.Unmarshal(content, &c)); err != nil {
		return Unresolved{}, fmt.Errorf("cannot read the note on a conflict: %w", err)
	}
	marked := pathSet{}
	for quoted, allowed := range c.Marked {
		name, _ := strconv.Unquote(quoted) // noteConflict has quoted it
		if info, err := t.lstat(name); err == nil && info.Mode().IsRegular() {
			if content, err := os.ReadFile(filepath.Join(t.Top, name)); err != nil || count(anyMarker(), content) > allowed {
				marked.add(name)
			}
		}
	}
	// The markers may have gone to another file, as in a rename.
	changes, err := t.Changes(c.Tree, now)
	if err != nil {
		return Unresolved{}, err
	}
	markers := map[string]int{}
	err = t.readBlobs(changes, func(id string, content []byte) { markers[id] = count(ownMarker(), content) })
	for _, change := range changes {
		if markers[change.New.ID] > markers[change.Old.ID] {
			marked.add(change.Path)
		}
	}
	maps.DeleteFunc(c.Companions, func(name string, _ bool) bool { return !exists(filepath.Join(t.Top, name)) })
	return Unresolved{c.Who, c.Messages, marked.sorted(), c.Companions.sorted()}, err
}
