package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/platform/jsondoc"
)

// Setting describes one key.
type Setting struct {
	Key     string // section.key
	Default string
	Help    string
	OneOf   []string

	field reflect.Value
}

// Settings lists every setting, in the order of the documentation.
func Settings() []Setting { return new(Config).settings() }

// Variable is the environment variable that sets s.
func (s Setting) Variable() string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(s.Key, ".", "_"))
}

// Meaning is the help, with the values that are allowed.
func (s Setting) Meaning() string {
	if s.OneOf == nil {
		return s.Help
	}
	return s.Help + " One of " + strings.Join(s.OneOf, ", ") + "."
}

func (c *Config) settings() []Setting {
	var all []Setting
	for section, value := range reflect.ValueOf(c).Elem().Fields() {
		for _, field := range reflect.VisibleFields(section.Type) {
			key := field.Tag.Get("key")
			if key == "" {
				continue
			}
			all = append(all, Setting{
				Key:     section.Tag.Get("key") + "." + key,
				Default: field.Tag.Get("default"),
				Help:    field.Tag.Get("help"),
				OneOf:   splitList(field.Tag.Get("oneof")),
				field:   value.FieldByIndex(field.Index),
			})
		}
	}
	return all
}

func (s Setting) set(text string) error {
	var err error
	switch field := s.field.Addr().Interface().(type) {
	case *string:
		if s.OneOf != nil && !slices.Contains(s.OneOf, text) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(s.OneOf, ", "))
		}
		*field = text
	case *[]string:
		*field = splitList(text)
	case *bool:
		*field, err = parseBool(text)
	case **bool:
		// A pointer is for a setting that must tell false from unset.
		*field = new(bool)
		**field, err = parseBool(text)
	case *int:
		*field, err = parseCount(text)
	case *time.Duration:
		*field, err = parseDuration(text)
	default:
		return fmt.Errorf("settings of type %T cannot be read", field)
	}
	return err
}

// setItems sets the items of a YAML list. They are apart already, so a comma in one is part of it.
func (s Setting) setItems(items []string) error {
	list, isList := s.field.Addr().Interface().(*[]string)
	if !isList {
		return s.set(strings.Join(items, ","))
	}
	*list = items
	return nil
}

func parseBool(text string) (bool, error) {
	value, ok := jsondoc.ParseBool(text)
	if !ok {
		return false, fmt.Errorf("%q is not true or false", text)
	}
	return value, nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
	}
	return n, nil
}

// parseDuration reads a duration as Go writes it, or plain seconds.
func parseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	withUnit := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		withUnit += "s"
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration; write seconds, or a form such as 90s, 15m or 2h", text)
	}
	return d, nil
}

// splitList cuts at the commas outside braces, so that an item may be a JSON object.
func splitList(text string) []string {
	var items []string
	depth := 0 // of braces
	start := 0 // of the current item
	// The added comma ends the last item, even if its braces are not closed.
	for i, r := range text + "," {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == ',' && (depth <= 0 || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

func atLeast(key string, value, least time.Duration) error {
	if value < least {
		return fmt.Errorf("setting %s: %s is too short; give at least %s", key, value, least)
	}
	return nil
}
