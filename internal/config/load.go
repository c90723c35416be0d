package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"muster/internal/platform/spelling"
)

const envPrefix = "MUSTER_"

// Sources are the places settings come from. A later one wins.
type Sources struct {
	Defaults []string // section.key=value, for a command whose defaults differ
	File     string
	Environ  []string
	Set      []string // section.key=value
}

// Default returns the settings as they are when nothing is set.
func Default() Config {
	var c Config
	for _, s := range c.settings() {
		if s.Default == "" {
			continue
		}
		if err := s.set(s.Default); err != nil {
			panic(fmt.Sprintf("default of %s: %v", s.Key, err))
		}
	}
	return c
}

// Load reads and validates the settings. Its error is one line.
func Load(from Sources) (Config, error) {
	c := Default()
	l := loader{settings: c.settings()}
	if err := l.assignments(from.Defaults); err != nil {
		return c, err
	}
	if err := l.file(from.File); err != nil {
		return c, err
	}
	if err := l.environment(from.Environ); err != nil {
		return c, err
	}
	if err := l.assignments(from.Set); err != nil {
		return c, err
	}
	return c, c.check()
}

// check calls the check method of each section that has one.
func (c *Config) check() error {
	for _, value := range reflect.ValueOf(c).Elem().Fields() {
		section, ok := value.Interface().(interface{ check(*Config) error })
		if !ok {
			continue
		}
		if err := section.check(c); err != nil {
			return errors.New(strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	return nil
}

// loader writes values into the settings of one Config.
type loader struct{ settings []Setting }

// find looks a setting up by name, and suggests the nearest if there is none.
// nameOf says which kind of name is meant: the key, or the environment variable.
func (l loader) find(name string, nameOf func(Setting) string) (Setting, error) {
	names := make([]string, len(l.settings))
	for i, s := range l.settings {
		names[i] = nameOf(s)
		if names[i] == name {
			return s, nil
		}
	}
	nearest, _ := spelling.Nearest(name, names)
	return Setting{}, fmt.Errorf("unknown setting %q; did you mean %s?", keyOnly(name), nearest)
}

// keyOnly cuts off a value that was joined to its key by mistake, as it may be a password.
func keyOnly(text string) string {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, ":= \t"); end >= 0 {
		return text[:end]
	}
	return text
}

func byKey(s Setting) string { return s.Key }

func (l loader) assign(name, value string, nameOf func(Setting) string) error {
	s, err := l.find(name, nameOf)
	if err != nil {
		return err
	}
	if err := s.set(value); err != nil {
		return fmt.Errorf("setting %s: %w", name, err)
	}
	return nil
}

func (l loader) assignments(list []string) error {
	for _, assignment := range list {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return fmt.Errorf("--set %q has no value; write --set section.key=value", keyOnly(assignment))
		}
		if err := l.assign(strings.TrimSpace(key), value, byKey); err != nil {
			return err
		}
	}
	return nil
}

// environment reads the variables of our sections. Others, such as the client's MUSTER_URL, are not settings.
func (l loader) environment(environ []string) error {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, envPrefix) {
			continue
		}
		if !slices.ContainsFunc(l.settings, func(s Setting) bool { return s.resembles(name) }) {
			continue
		}
		if err := l.assign(name, value, Setting.Variable); err != nil {
			return err
		}
	}
	return nil
}

// resembles reports whether a variable is in s's section, or is within two typos of s's own variable.
func (s Setting) resembles(variable string) bool {
	section, _, _ := strings.Cut(s.Key, ".")
	_, edits := spelling.Nearest(variable, []string{s.Variable()})
	return edits <= 2 || strings.HasPrefix(variable, envPrefix+strings.ToUpper(section)+"_")
}
