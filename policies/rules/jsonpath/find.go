package jsonpath

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/python"
)

// Path is a parsed path. It is safe for concurrent use.
type Path struct{ root step }

// maxVisits bounds a path such as $..*..*..*, whose results multiply.
const maxVisits = 2_000_000

// Find returns the values that the path selects. An object's values come in the order of their keys.
func (p Path) Find(document any) ([]any, error) {
	values := []any{}
	err := p.root(&place{value: document, visits: new(int)}, func(found *place) error {
		values = append(values, found.value)
		return nil
	})
	return values, err
}

// place is a value and the way to it.
type place struct {
	value  any
	parent *place
	visits *int
}

type visitor func(*place) error

// step visits what it selects from a place.
type step func(at *place, visit visitor) error

func (p *place) enter(visit visitor, values ...any) error {
	// No visitor keeps a place, so one serves for all.
	inner := &place{parent: p, visits: p.visits}
	for _, inner.value = range values {
		if err := this(inner, visit); err != nil {
			return err
		}
	}
	return nil
}

func this(at *place, visit visitor) error {
	if *at.visits++; *at.visits > maxVisits {
		return errors.New("the path selects too much")
	}
	return visit(at)
}

func root(at *place, visit visitor) error {
	for at.parent != nil {
		at = at.parent
	}
	return this(at, visit)
}

func parent(at *place, visit visitor) error {
	if at.parent == nil {
		return nil
	}
	return this(at.parent, visit)
}

// everything covers a list's items as well as an object's values.
func everything(at *place, visit visitor) error {
	if object, ok := at.value.(jsondoc.Object); ok {
		return fields(slices.Sorted(maps.Keys(object)))(at, visit)
	}
	list, _ := at.value.([]any)
	return at.enter(visit, list...)
}

func fields(names []string) step {
	return func(at *place, visit visitor) error {
		object, _ := at.value.(jsondoc.Object)
		for _, name := range names {
			if value, ok := object[name]; ok {
				if err := at.enter(visit, value); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func index(i int) step {
	return func(at *place, visit visitor) error {
		items, isList := at.value.([]any)
		if text, isText := at.value.(string); isText {
			for _, r := range text {
				items = append(items, string(r))
			}
		} else if object, isObject := at.value.(jsondoc.Object); !isList && (!isObject || len(object) > 0) {
			return fmt.Errorf("%s has no item [%d]", python.TypeName(at.value), i)
		}
		switch {
		case i >= len(items):
			return nil
		case i < -len(items):
			return fmt.Errorf("a list of %d has no item [%d]", len(items), i)
		}
		return at.enter(visit, items[(i+len(items))%len(items)])
	}
}

// slice takes an object, a text or an integer for a list of that one item.
func slice(from, to *int) step {
	return func(at *place, visit visitor) error {
		if number, _ := at.value.(json.Number); at.value == nil || python.IsFloat(number) {
			return fmt.Errorf("%s has no items", python.TypeName(at.value))
		}
		items, isList := at.value.([]any)
		if !isList {
			items = []any{at.value}
		}
		start, end := bound(from, 0, len(items)), bound(to, len(items), len(items))
		return at.enter(visit, items[start:max(start, end)]...)
	}
}

func bound(given *int, unset, length int) int {
	switch {
	case given == nil:
		return unset
	case *given < 0:
		return max(*given+length, 0)
	}
	return min(*given, length)
}

func child(left, right step) step {
	return func(at *place, visit visitor) error {
		return left(at, func(found *place) error { return right(found, visit) })
	}
}

func descendants(left, right step) step {
	var below step
	below = func(at *place, visit visitor) error {
		if err := right(at, visit); err != nil {
			return err
		}
		return everything(at, func(inner *place) error { return below(inner, visit) })
	}
	return child(left, below)
}

func union(left, right step) step {
	return func(at *place, visit visitor) error {
		if err := left(at, visit); err != nil {
			return err
		}
		return right(at, visit)
	}
}

func where(left, right step) step {
	return child(left, func(at *place, visit visitor) error {
		has := false
		if err := right(at, func(*place) error { has = true; return nil }); err != nil || !has {
			return err
		}
		return visit(at)
	})
}
