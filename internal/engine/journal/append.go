package journal

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/plainjson"
)

// minExtended is the size below which a value is recorded whole, however it came about, since that is easier to read.
const minExtended = 1 << 10

// StoreChange is [Journal.StoreJSON] for data that had a value before. If the new value only adds
// to a large one, it stores what is added and says so. A loop that collects thus stores each element once.
func (j *Journal) StoreChange(was event.Value, data json.RawMessage) (stored event.Value, isAddition bool, err error) {
	data = j.secrets.JSON(data) // It is redacted whole, since a secret may begin in the earlier part of a string.
	if len(data) >= minExtended {
		// An earlier value that cannot be read is simply replaced.
		if earlier, isJSON, err := j.Read(was); err == nil && isJSON && len(earlier) >= minExtended {
			if added := addition(earlier, data); added != nil {
				data, isAddition = added, true
			}
		}
	}
	stored, err = j.storeRedactedJSON(data)
	return stored, isAddition, err
}

// addition returns the part that [join] makes now of, after was. It is nil if there is none.
func addition(was, now []byte) []byte {
	rest, continues := bytes.CutPrefix(now, was[:len(was)-1])
	switch {
	case was[0] == '{':
		return addedKeys(was, now)
	case continues && was[0] == '"':
		return append([]byte(`"`), rest...)
	case continues && was[0] == '[' && string(rest) == "]":
		return []byte("[]")
	case continues && was[0] == '[' && bytes.HasPrefix(rest, []byte(",")): // so [1] is not the start of [12]
		return append([]byte("["), rest[1:]...)
	}
	return nil
}

func addedKeys(was, now []byte) []byte {
	var earlier, added map[string]json.RawMessage
	if json.Unmarshal(was, &earlier) != nil || json.Unmarshal(now, &added) != nil {
		return nil
	}
	for key, element := range earlier {
		if !bytes.Equal(element, added[key]) {
			return nil
		}
		delete(added, key)
	}
	encoded, _ := plainjson.Marshal(added) // It has just been read as JSON.
	return encoded
}

var errUnlikeParts = fault.Mark(errors.New("the journal is damaged: it appends to a value of a different type"))

// readParts returns the JSON of a value that is stored in parts.
func (f Folder) readParts(stored []event.Value) ([]byte, error) {
	parts := make([][]byte, len(stored))
	for i, v := range stored {
		part, isJSON, err := f.Read(v)
		if err != nil {
			return nil, err
		}
		if parts[i] = part; !isJSON || len(part) < 2 || part[0] != parts[0][0] {
			return nil, errUnlikeParts
		}
	}
	return join(parts)
}

// join makes one list, string or object of several.
func join(parts [][]byte) ([]byte, error) {
	switch parts[0][0] {
	case '[':
		return joinInsides(parts, ","), nil
	case '"':
		return joinInsides(parts, ""), nil
	case '{':
		var entries map[string]json.RawMessage
		if err := json.Unmarshal(joinInsides(parts, ","), &entries); err != nil {
			return nil, fault.Mark(err)
		}
		return plainjson.Marshal(entries) // which puts the keys in order
	}
	return nil, errUnlikeParts
}

// joinInsides puts the first part's brackets or quotes around what all the parts hold.
func joinInsides(parts [][]byte, separator string) []byte {
	first := parts[0]
	whole := []byte{first[0]}
	for _, part := range parts {
		inside := part[1 : len(part)-1]
		if len(whole) > 1 && len(inside) > 0 {
			whole = append(whole, separator...)
		}
		whole = append(whole, inside...)
	}
	return append(whole, first[len(first)-1])
}
