package jsondoc

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// JSON sets no limit on numbers, but exact arithmetic on 1e9999999 takes minutes or panics.
// These limits admit every float64, even written out in full.
const (
	maxNumberLength = 400
	maxExponent     = 400
)

// ExtremeNumber says in messages what is wrong with such a number.
const ExtremeNumber = "a number with more than 400 characters or an exponent beyond 400"

func isExtreme(n json.Number) bool {
	if len(n) > maxNumberLength {
		return true
	}
	e := strings.IndexAny(string(n), "eE")
	if e < 0 {
		return false
	}
	exponent, err := strconv.Atoi(string(n[e+1:]))
	return err != nil || exponent > maxExponent || exponent < -maxExponent
}

func hasExtreme(value any) bool {
	switch v := value.(type) {
	case json.Number:
		return isExtreme(v)
	case []any:
		return slices.ContainsFunc(v, hasExtreme)
	case Object:
		for _, item := range v {
			if hasExtreme(item) {
				return true
			}
		}
	}
	return false
}

// WithoutExtremeNumbers returns doc with null for each number beyond the limits, and the paths of the
// first few, such as disks[0].wear. It leaves doc as it is, and returns doc itself if there are none.
func WithoutExtremeNumbers(doc Object) (_ Object, paths []string) {
	if !hasExtreme(doc) {
		return doc, nil
	}
	var r numberRemover
	return r.copy(doc).(Object), r.paths
}

type numberRemover struct {
	steps []string // to the value at hand, each as ".key" or "[0]"
	paths []string
}

func (r *numberRemover) copy(value any) any {
	const maxPaths = 10
	switch v := value.(type) {
	case json.Number:
		if !isExtreme(v) {
			return v
		}
		if len(r.paths) < maxPaths {
			r.paths = append(r.paths, strings.TrimPrefix(strings.Join(r.steps, ""), "."))
		}
		return nil
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = r.copyChild("["+strconv.Itoa(i)+"]", item)
		}
		return list
	case Object:
		const maxKeyShown = 64
		object := make(Object, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object[key] = r.copyChild("."+key[:min(len(key), maxKeyShown)], v[key])
		}
		return object
	}
	return value
}

func (r *numberRemover) copyChild(step string, value any) any {
	r.steps = append(r.steps, step)
	value = r.copy(value)
	r.steps = r.steps[:len(r.steps)-1]
	return value
}
