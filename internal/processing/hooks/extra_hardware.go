package hooks

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// extraHardware turns the records [category, item, key, value] of data into the tree extra.
var extraHardware = hook{name: "extra-hardware", step: convertRecords}

func convertRecords(s *state) error {
	if s.pluginData["data"] == nil {
		return nil
	}
	strict := s.settings.ExtraHardwareStrict
	rows, isList := s.pluginData["data"].([]any)
	if isList || strict {
		delete(s.pluginData, "data")
	}
	if !isList {
		s.warnings.Addf("the extra-hardware data was not converted: it is not a list of records")
		return nil
	}
	extra := jsondoc.Object{}
	for i, item := range rows {
		row, _ := item.([]any)
		path, ok := recordPath(row)
		switch {
		case strict && (!ok || len(row) != 4):
			s.warnings.Addf("the extra-hardware data was dropped: record %d is not [category, item, key, value]", i)
			return nil
		case !ok:
			s.warnings.Addf("extra-hardware record %d was skipped: it is not [category, item, key, value]", i)
		default:
			category := childObject(extra, path[0])
			values := childObject(category, path[1])
			values[path[2]] = integerIfPossible(row[3])
		}
	}
	s.pluginData["extra"] = extra
	return nil
}

// recordPath returns a record's category, item and key.
func recordPath(row []any) (path [3]string, ok bool) {
	if len(row) < 4 {
		return path, false
	}
	for i := range path {
		switch key := row[i].(type) {
		case string:
			path[i] = key
		case json.Number:
			path[i] = key.String()
		default:
			return path, false
		}
	}
	return path, true
}

// childObject returns the object under a key, creating it if there is none.
func childObject(tree jsondoc.Object, key string) jsondoc.Object {
	child, ok := tree[key].(jsondoc.Object)
	if !ok {
		child = jsondoc.Object{}
		tree[key] = child
	}
	return child
}

// integerIfPossible converts as Ironic does, since operators' rules expect it: "007" and 7.9 both give 7.
func integerIfPossible(value any) any {
	const maxDigits = 100
	switch v := value.(type) {
	case string:
		if len(v) > maxDigits {
			break
		}
		if n, ok := new(big.Int).SetString(strings.TrimSpace(v), 10); ok {
			return json.Number(n.String())
		}
	case json.Number:
		f, err := strconv.ParseFloat(v.String(), 64)
		if err == nil && math.Abs(f) < 1<<53 {
			return jsondoc.Int(int64(f))
		}
	}
	return value
}
