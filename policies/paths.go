package policies

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
	"muster/policies/sandbox"
)

// InputPaths lists what the policies read of the input.
func (s *Set) InputPaths() []sandbox.InputPath { return s.program.InputPaths() }

// UnknownPath is a path of the input that a rule reads and no node has. The rule is undefined there, and so silently does nothing.
type UnknownPath struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Path string `json:"path"` // up to the first key that is missing
	// Nearest is the most alike of the paths that exist, if there is any.
	Nearest string `json:"nearest,omitempty"`
}

func (u UnknownPath) String() string {
	text := fmt.Sprintf("%s:%d: no node has %s", u.File, u.Line, u.Path)
	if u.Nearest != "" {
		text += "; the nearest is " + u.Nearest
	}
	return text
}

// PathCheck looks for paths in the inputs of many nodes. It is safe for concurrent use.
type PathCheck struct {
	mu       sync.Mutex
	searches []pathSearch // of the paths that have not been found
	observed bool
}

// pathSearch is how far one path leads, in the input where it leads furthest.
type pathSearch struct {
	sandbox.InputPath
	reached int // how many of its keys exist
	// missing says that the next key was looked for and is not there. A null or an empty list does not show that.
	missing bool
	nearest []string // the keys to suggest in its place
	edits   int
}

// NewPathCheck takes Muster's standard keys for found, as a node may lack a part or a finding that the next one has.
func NewPathCheck(paths []sandbox.InputPath) *PathCheck {
	c := &PathCheck{}
	for _, path := range paths {
		c.searches = append(c.searches, pathSearch{InputPath: path})
	}
	c.lookIn(standardKeys())
	return c
}

// Observe looks in one node's input.
func (c *PathCheck) Observe(in Input) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observed = true
	if len(c.searches) == 0 {
		return nil
	}
	if in.Previous == nil {
		in.Previous = in.Inventory // as at its next run
	}
	input, err := in.document(in.draft().Masked(), secrets{names: []any{}})
	c.lookIn(input)
	return err
}

func (c *PathCheck) lookIn(input jsondoc.Object) {
	for i := range c.searches {
		c.searches[i].follow(input, 0)
	}
	c.searches = slices.DeleteFunc(c.searches, func(s pathSearch) bool { return s.reached == len(s.Keys) })
}

// Unknown lists the paths that no input had. It is empty if none was observed.
func (c *PathCheck) Unknown() (unknown []UnknownPath) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.searches {
		// A key that an alias stands for is reported where it is written.
		if !c.observed || !s.missing || s.reached < s.Inherited {
			continue
		}
		u := UnknownPath{File: s.File, Line: s.Line, Path: pathText(s.Keys[:s.reached+1])}
		if s.nearest != nil {
			u.Nearest = pathText(slices.Concat(s.Keys[:s.reached], s.nearest))
		}
		unknown = append(unknown, u)
	}
	return slices.Compact(unknown)
}

// follow goes on from a value that lies at the path's first keys.
func (s *pathSearch) follow(value any, depth int) {
	if depth > s.reached {
		*s = pathSearch{InputPath: s.InputPath, reached: depth}
	}
	if depth == len(s.Keys) {
		return
	}
	key := s.Keys[depth]
	object, isObject := value.(jsondoc.Object)
	list, isList := value.([]any)
	switch child, has := object[key]; {
	case key == sandbox.AnyKey:
		for _, item := range slices.AppendSeq(slices.Clip(list), maps.Values(object)) {
			s.follow(item, depth+1)
		}
	case has:
		s.follow(child, depth+1)
	case depth < s.reached || value == nil:
	case isObject:
		s.noteMissing(nil, object)
	case isList && len(list) > 0:
		item, _ := list[0].(jsondoc.Object)
		s.noteMissing([]string{sandbox.AnyKey}, item)
	default:
		s.missing = true
	}
}

// noteMissing remembers the key of an object that is most like the missing one.
func (s *pathSearch) noteMissing(via []string, object jsondoc.Object) {
	const maxKeys, maxKeyLength = 1000, 100 // A report may have any.
	s.missing = true
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(key string) bool { return len(key) > maxKeyLength })
	if len(keys) == 0 {
		return
	}
	nearest, edits := spelling.Nearest(s.Keys[s.reached], keys[:min(len(keys), maxKeys)])
	isFirstOfEquals := s.nearest != nil && edits == s.edits && nearest < s.nearest[len(s.nearest)-1]
	if s.nearest == nil || edits < s.edits || isFirstOfEquals {
		s.nearest = append(via, nearest)
		s.edits = edits
	}
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func pathText(keys []string) string {
	var text strings.Builder
	text.WriteString("input")
	for _, key := range keys {
		switch {
		case key == sandbox.AnyKey:
			text.WriteString(key)
		case plainKey.MatchString(key):
			text.WriteString("." + key)
		default:
			fmt.Fprintf(&text, "[%q]", key)
		}
	}
	return text.String()
}

// standardKeys is an input with every key that Muster's own types may give it.
var standardKeys = sync.OnceValue(func() jsondoc.Object {
	hardware := keysOf(reflect.TypeFor[inventory.Inventory]())
	return jsondoc.Object{
		"inventory":   hardware,
		"previous":    hardware,
		"changes":     keysOf(reflect.TypeFor[[]inventory.Change]()),
		"health":      keysOf(reflect.TypeFor[health.Measured]()),
		"findings":    keysOf(reflect.TypeFor[[]finding.Finding]()),
		"plugin_data": jsondoc.Object{"pci_devices": keysOf(reflect.TypeFor[[]inventory.PCIDevice]()), "root_disk": keysOf(reflect.TypeFor[inventory.Disk]())},
	}
})

// keysOf returns a JSON value with the keys of a type, one item in each list, and null for all else.
func keysOf(t reflect.Type) any {
	switch t.Kind() {
	case reflect.Pointer:
		return keysOf(t.Elem())
	case reflect.Slice:
		return []any{keysOf(t.Elem())}
	case reflect.Struct:
		object := jsondoc.Object{}
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				object[key] = keysOf(field.Type)
			}
		}
		if len(object) > 0 {
			return object
		}
	}
	return nil
}
