package runner

import (
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/eval"
)

// items returns those that are on record. If there are none, or a person has
// changed the run since, it evaluates and records them.
func (a attempt) items() (items []eval.Item, err error) {
	if work := a.runner.stage(a.site.Path).Work; work.FanOut != nil {
		collection, err := a.runner.journal.Recall(work.FanOut.Collection, work.FanOut.Redacted)
		if err != nil {
			return nil, fmt.Errorf("its for_each: %w", err)
		}
		if items, _, err = eval.ItemsOf(collection); err != nil || !work.Changed {
			return items, err
		}
	}
	return a.fanOut(items)
}

// fanOut keeps the work on those earlier items that have the same key and value as before.
func (a attempt) fanOut(earlier []eval.Item) ([]eval.Item, error) {
	collection, err := a.site.Scope.Collection(a.site.Block.ForEach)
	if err != nil {
		return nil, err
	}
	items, isMap, err := eval.ItemsOf(collection)
	if err != nil {
		return nil, a.site.Scope.Invalid(a.site.Block.ForEach, err)
	}
	digests := map[string]string{}
	for _, item := range earlier {
		digests[item.Suffix] = item.Digest()
	}
	fanOut := &event.FanOut{Count: len(items), Map: isMap, Kept: map[string]int{}}
	for i, item := range items {
		if name, found := a.site.Tools.Secrets.Find(item.Suffix); found && isMap {
			return nil, a.site.Scope.Invalid(a.site.Block.ForEach,
				fmt.Errorf("a key holds the value of %s, and keys are shown; use a list", name))
		}
		if digest, known := digests[item.Suffix]; known && digest == item.Digest() {
			fanOut.Kept[a.site.Path+item.Suffix] = i
		}
	}
	if fanOut.Collection, fanOut.Redacted, err = a.runner.journal.Keep(collection); err != nil {
		return nil, err
	}
	return items, a.runner.journal.Record(a.site.Path, fanOut)
}
