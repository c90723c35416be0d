package nodefile

import (
	"fmt"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/yamldoc"
)

// MaxPorts is the most ports that a node may be enrolled with.
const MaxPorts = 1024

// The other limits of a file. They bound the time and the memory that reading it takes.
const (
	maxNodes   = 200_000
	maxTraits  = 1024
	maxColumns = 1000
	maxItems   = 2_000_000 // in YAML and JSON
)

// ErrTooManyPorts refuses a node that passes MaxPorts.
var ErrTooManyPorts = fmt.Errorf("the node has more than the limit of %d MACs", MaxPorts)

var errTooManyNodes = fmt.Errorf("the file has more than the limit of %d nodes; split it", maxNodes)

// checkItemCount refuses YAML or JSON that would take too much memory once parsed. It counts what may begin an item.
func checkItemCount(text string) error {
	items := 0
	for _, opening := range []string{"\n", ",", "[", "{", "- ", "? "} {
		items += strings.Count(text, opening)
	}
	if items > maxItems {
		return fmt.Errorf("the file has more than the limit of %d lines and items; split it", maxItems)
	}
	return nil
}

// checkDepth refuses a JSON value that nests too deeply. The outermost value is at depth 1.
func checkDepth(value any, depth int) error {
	var children []any
	switch v := value.(type) {
	case []any:
		children = v
	case jsondoc.Object:
		for _, child := range v {
			children = append(children, child)
		}
	default:
		return nil
	}
	if depth > yamldoc.MaxDepth {
		return yamldoc.ErrTooDeep
	}
	for _, child := range children {
		if err := checkDepth(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
