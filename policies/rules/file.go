package rules

import (
	"encoding/json"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/datafile"
)

// ReadFile returns the body of each rule in a JSON or YAML file, which holds one rule or a list of them.
func ReadFile(name string, text []byte) ([]json.RawMessage, error) {
	value, err := datafile.Decode(name, text)
	if err != nil {
		return nil, err
	}
	var list []any
	switch v := value.(type) {
	case []any:
		list = v
	case jsondoc.Object:
		list = []any{v}
	default:
		return nil, fault.Invalid.Errorf("%s:1: expected a rule or a list of rules", name)
	}
	var bodies []json.RawMessage
	err = jsondoc.Convert(list, &bodies)
	return bodies, err
}
