package eval

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

const defaultMaxParallel = 4

// An Item is one element of a for_each.
type Item struct {
	// Key is a map's; a list's item has none.
	Key *string
	// Suffix makes the item's path of its stage's: [0] or ["key"].
	Suffix string

	key, value cty.Value
}

// Digest tells the item's value from any other.
func (i Item) Digest() string {
	encoded, _ := value.ToJSON(i.value) // It came from JSON, so it encodes.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// Collection evaluates a for_each to a JSON list or object.
// As in Terraform, a set of strings is a map of each to itself.
func (s *Scope) Collection(e *config.Expr) (json.RawMessage, error) {
	return evaluateAs(s, e, func(v cty.Value) (json.RawMessage, error) {
		if v.Type().IsSetType() && (v.Type().ElementType() == cty.String || v.LengthInt() == 0) {
			entries := map[string]cty.Value{}
			for _, element := range v.AsValueSlice() {
				if element.IsNull() {
					return nil, errors.New("the set holds a null")
				}
				entries[element.AsString()] = element
			}
			v = cty.ObjectVal(entries)
		}
		return value.ToJSON(v)
	})
}

// ItemsOf returns the items of what [Scope.Collection] gave, in order.
func ItemsOf(collection json.RawMessage) (items []Item, isMap bool, err error) {
	v, err := value.FromJSON(collection)
	if err != nil || !v.CanIterateElements() {
		return nil, false, cmp.Or(err, errors.New("it is not a list or a map"))
	}
	isMap = v.Type().IsObjectType()
	for key, element := range v.Elements() {
		item := Item{Suffix: "[" + strconv.Itoa(len(items)) + "]", key: key, value: element}
		if isMap {
			item.Key = new(value.Bytes(key))
			item.Suffix = "[" + strconv.Quote(*item.Key) + "]"
		}
		items = append(items, item)
	}
	return items, isMap, nil
}

// Width returns how many of a stage's branches may run at once.
func (s *Scope) Width(stage *config.Stage) (int, error) {
	width, err := s.Number(stage.MaxParallel)
	if width == nil {
		return defaultMaxParallel, err
	}
	return int(*width), nil
}
