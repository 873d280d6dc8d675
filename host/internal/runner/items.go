package runner

import (
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// items returns those that are on record. If there are none, or a person has
// changed the run since, it evaluates and records them.
func (v *visit) items() (items []workflow.Item, err error) {
	var visit state.Visit
	if v.Journal.View(func(s *state.State) { visit = s.Stage(v.Path).Visit }); visit.FanOut != nil {
		collection, err := v.Journal.Recall(visit.FanOut.Collection, visit.FanOut.Redacted, v.Redactor)
		if err != nil {
			return nil, fmt.Errorf("its for_each: %w", err)
		}
		if items, _, err = workflow.ItemsOf(collection); err != nil || !visit.Changed {
			return items, err
		}
	}
	return v.fanOut(items)
}

// fanOut keeps the work on those earlier items that have the same key and value as before.
func (v *visit) fanOut(earlier []workflow.Item) ([]workflow.Item, error) {
	collection, err := v.Collection(v.Stage.ForEach)
	if err != nil {
		return nil, err
	}
	items, isMap, err := workflow.ItemsOf(collection)
	if err != nil {
		return nil, v.Invalid(v.Stage.ForEach, err)
	}
	digests := map[string]string{}
	for _, item := range earlier {
		digests[item.Suffix] = item.Digest()
	}
	fanOut := &event.FanOut{Count: len(items), Map: isMap, Kept: map[string]int{}}
	for i, item := range items {
		if name, found := v.Redactor.Find(item.Suffix); found && isMap {
			return nil, v.Invalid(v.Stage.ForEach,
				fmt.Errorf("a key holds the value of %s, and keys are shown; use a list", name))
		}
		if digest, known := digests[item.Suffix]; known && digest == item.Digest() {
			fanOut.Kept[v.Path+item.Suffix] = i
		}
	}
	if fanOut.Collection, fanOut.Redacted, err = v.runner.keep(collection); err != nil {
		return nil, err
	}
	return items, v.Journal.Record(v.Path, fanOut)
}
