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
	err := p.root(&cursor{value: document, visits: new(int)}, func(found *cursor) error {
		values = append(values, found.value)
		return nil
	})
	return values, err
}

// cursor is a value in the document, with a link to the value that contains it.
type cursor struct {
	value  any
	parent *cursor
	visits *int // shared by all cursors of one Find, to enforce maxVisits
}

type visitor func(*cursor) error

// step visits what it selects from a cursor.
type step func(at *cursor, visit visitor) error

func (p *cursor) visitChildren(visit visitor, values ...any) error {
	// No visitor keeps its cursor, so one can be reused for all the values.
	inner := &cursor{parent: p, visits: p.visits}
	for _, value := range values {
		inner.value = value
		if err := this(inner, visit); err != nil {
			return err
		}
	}
	return nil
}

func this(at *cursor, visit visitor) error {
	*at.visits++
	if *at.visits > maxVisits {
		return errors.New("the path selects too much")
	}
	return visit(at)
}

func root(at *cursor, visit visitor) error {
	for at.parent != nil {
		at = at.parent
	}
	return this(at, visit)
}

func parent(at *cursor, visit visitor) error {
	if at.parent == nil {
		return nil
	}
	return this(at.parent, visit)
}

// wildcard covers a list's items as well as an object's values.
func wildcard(at *cursor, visit visitor) error {
	if object, ok := at.value.(jsondoc.Object); ok {
		return fields(slices.Sorted(maps.Keys(object)))(at, visit)
	}
	list, _ := at.value.([]any)
	return at.visitChildren(visit, list...)
}

func fields(names []string) step {
	return func(at *cursor, visit visitor) error {
		object, _ := at.value.(jsondoc.Object)
		for _, name := range names {
			if value, ok := object[name]; ok {
				if err := at.visitChildren(visit, value); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func index(i int) step {
	return func(at *cursor, visit visitor) error {
		var items []any
		switch v := at.value.(type) {
		case []any:
			items = v
		case string:
			for _, r := range v {
				items = append(items, string(r))
			}
		default:
			object, isObject := v.(jsondoc.Object)
			if isObject && len(object) == 0 {
				return nil // as for an empty list
			}
			return fmt.Errorf("%s has no item [%d]", python.TypeName(v), i)
		}
		switch {
		case i >= len(items):
			return nil
		case i < -len(items):
			return fmt.Errorf("a list of %d has no item [%d]", len(items), i)
		}
		return at.visitChildren(visit, items[(i+len(items))%len(items)])
	}
}

// slice selects items[from:to]. It treats an object, a text or an integer as a list of that one item.
func slice(from, to *int) step {
	return func(at *cursor, visit visitor) error {
		number, _ := at.value.(json.Number)
		if at.value == nil || python.IsFloat(number) {
			return fmt.Errorf("%s has no items", python.TypeName(at.value))
		}
		items, isList := at.value.([]any)
		if !isList {
			items = []any{at.value}
		}
		start := bound(from, 0, len(items))
		end := bound(to, len(items), len(items))
		return at.visitChildren(visit, items[start:max(start, end)]...)
	}
}

func bound(given *int, fallback, length int) int {
	switch {
	case given == nil:
		return fallback
	case *given < 0:
		return max(*given+length, 0)
	}
	return min(*given, length)
}

func child(left, right step) step {
	return func(at *cursor, visit visitor) error {
		return left(at, func(found *cursor) error { return right(found, visit) })
	}
}

func descendants(left, right step) step {
	var below step
	below = func(at *cursor, visit visitor) error {
		if err := right(at, visit); err != nil {
			return err
		}
		return wildcard(at, func(inner *cursor) error { return below(inner, visit) })
	}
	return child(left, below)
}

func union(left, right step) step {
	return func(at *cursor, visit visitor) error {
		if err := left(at, visit); err != nil {
			return err
		}
		return right(at, visit)
	}
}

// where selects those values of left in which right selects something.
func where(left, right step) step {
	return child(left, func(at *cursor, visit visitor) error {
		matched := false
		err := right(at, func(*cursor) error {
			matched = true
			return nil
		})
		if err != nil {
			return err
		}
		if !matched {
			return nil
		}
		return visit(at)
	})
}
