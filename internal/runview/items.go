package runview

import (
	"encoding/json"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
)

// A collection is that of a for_each: a list or a map.
type collection struct {
	list  []json.RawMessage
	byKey map[string]json.RawMessage
}

// ItemValue returns the element of its for_each that an attempt works on, or nil. It reads each collection once.
func (a *Attempt) ItemValue(folder string) json.RawMessage {
	item := a.Start.Item
	if item == nil || a.FanOut == nil {
		return nil
	}
	c, known := a.run.collections[a.FanOut]
	if !known {
		c = readCollection(journal.Folder(folder), a.FanOut)
		a.run.collections[a.FanOut] = c
	}
	if item.Key != nil {
		return c.byKey[*item.Key]
	} else if item.Index >= 0 && item.Index < len(c.list) {
		return c.list[item.Index]
	}
	return nil
}

// readCollection returns an empty one if it is damaged, which leaves its items with their names.
func readCollection(folder journal.Folder, fanOut *event.FanOut) (c collection) {
	if content, _, _ := folder.Read(fanOut.Collection); fanOut.Map {
		_ = json.Unmarshal(content, &c.byKey)
	} else {
		_ = json.Unmarshal(content, &c.list)
	}
	return c
}
