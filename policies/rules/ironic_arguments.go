package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/python"
)

// signature names the arguments of one of Ironic's conditions or actions.
type signature struct {
	required  []string // in the order of the list form, as are the optional ones after them
	optional  []string
	formatted []string // outside a loop; inside one, all are
}

// named returns arguments by their names, whichever form they were given in. As in Ironic, it checks no types.
func (s signature) named(args any) (jsondoc.Object, error) {
	names := slices.Concat(s.required, s.optional)
	byName := jsondoc.Object{}
	switch given := args.(type) {
	case jsondoc.Object:
		maps.Copy(byName, given)
	case []any:
		for i, value := range given[:min(len(given), len(names))] {
			byName[names[i]] = value
		}
	default:
		return nil, fmt.Errorf("args must be an object or a list, not %s", python.TypeName(args))
	}
	for _, name := range s.required {
		if _, isGiven := byName[name]; !isGiven {
			return nil, fmt.Errorf("args lacks %s", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("args has no %.64q; it takes %s", name, strings.Join(names, ", "))
		}
	}
	return byName, nil
}

// fill returns the arguments with their format strings filled in. The variables have an item inside a loop.
// With missingIsNull, a text that names an absent key becomes null.
func (s signature) fill(args, variables jsondoc.Object, missingIsNull bool) jsondoc.Object {
	_, inLoop := variables["item"]
	filled := maps.Clone(args)
	for name, value := range args {
		if inLoop {
			filled[name] = interpolateInLoop(value, variables, missingIsNull)
		} else if slices.Contains(s.formatted, name) {
			filled[name] = interpolate(value, variables, missingIsNull)
		}
	}
	if inLoop {
		filled["force_strings"] = true
	}
	return filled
}

// interpolate leaves a text that cannot be filled in as it is. Rules depend on that to test for a key.
func interpolate(value any, variables jsondoc.Object, missingIsNull bool) any {
	isMissing := false
	filled, _ := mapText(value, func(text string) (string, error) { // The function returns no error.
		filled, err := python.Interpolate(text, variables, "node")
		if err == nil {
			text = filled
		}
		isMissing = errors.Is(err, python.ErrNoKey)
		return text, nil
	})
	if _, isText := value.(string); isText && isMissing && missingIsNull {
		return nil
	}
	return filled
}

// interpolateInLoop fills a text in twice, so that an item may itself be a format string. As in Ironic,
// keys and the texts of a list are filled in once.
func interpolateInLoop(value any, variables jsondoc.Object, missingIsNull bool) any {
	switch v := value.(type) {
	case jsondoc.Object:
		object := jsondoc.Object{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object[interpolate(key, variables, false).(string)] = interpolateInLoop(v[key], variables, false)
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if _, isText := item.(string); isText {
				list[i] = interpolate(item, variables, false)
			} else {
				list[i] = interpolateInLoop(item, variables, false)
			}
		}
		return list
	}
	return interpolate(interpolate(value, variables, missingIsNull), variables, missingIsNull)
}

func withItem(variables jsondoc.Object, item any) jsondoc.Object {
	variables = maps.Clone(variables)
	variables["item"] = item
	return variables
}

// isFixed reports whether a step's argument that is formatted only in a loop has the same text at every run.
func (s IronicStep) isFixed(text string) bool { return s.Loop == nil || !strings.Contains(text, "{") }
