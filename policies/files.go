package policies

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/hardware/acceptance"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/textfile"
	"muster/policies/datafile"
	"muster/policies/rules"
)

// MaxBytes is the most that the files of one revision may hold.
const MaxBytes = 16 << 20

//go:embed examples
var examples embed.FS

// Examples returns the shipped policies, with their tests and data.
func Examples() fs.FS {
	dir, _ := fs.Sub(examples, "examples") // fails only for a malformed name
	return dir
}

// Files is the text of policies, tests, data and expectations, by slash-separated path.
type Files map[string]string

// Wanted reports whether a path names a Rego, JSON or YAML file or a cabling plan, that is not hidden.
func Wanted(name string) bool {
	hidden := strings.Contains("/"+name, "/.")
	return !hidden && (acceptance.IsFile(name) || slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, path.Ext(name)))
}

// ReadFiles collects the wanted files of a directory tree.
func ReadFiles(dir fs.FS) (Files, error) {
	files := Files{}
	var totalSize int64
	err := files.read(dir, ".", &totalSize)
	return files, err
}

// read adds the files under a folder. It follows symbolic links, as a mounted ConfigMap consists of them.
func (f Files) read(dir fs.FS, folder string, totalSize *int64) error {
	const maxDepth = 16
	if strings.Count(folder, "/") >= maxDepth {
		return fault.Invalid.Errorf("%s: directories nest more than %d deep", folder, maxDepth)
	}
	entries, err := fs.ReadDir(dir, folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		info, err := fs.Stat(dir, name)
		switch {
		case err == nil && info.IsDir():
			err = f.read(dir, name, totalSize)
		case !Wanted(name):
			continue
		case err == nil && info.Mode().IsRegular():
			*totalSize += info.Size()
			if *totalSize > MaxBytes {
				return fault.Invalid.Errorf("%s: the policies and their data exceed %d MiB", name, MaxBytes>>20)
			}
			var text []byte
			text, err = fs.ReadFile(dir, name)
			f.Add(name, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Add adds a file as it was saved. Files travel as JSON, so an expectation in a spreadsheet's
// encoding becomes UTF-8 here. One that cannot is kept as it is, for its parser to name the line.
func (f Files) Add(name string, saved []byte) {
	f[name] = string(saved)
	if !acceptance.IsFile(name) {
		return
	}
	if text, err := textfile.Decode(saved); err == nil && utf8.ValidString(text) {
		f[name] = text
	}
}

// Digest identifies the files' names and content. It is empty for no files.
func (f Files) Digest() string {
	if len(f) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(sum, "%q %d %s", name, len(f[name]), f[name])
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

func isTestFile(name string) bool { return strings.HasSuffix(name, "_test.rego") }

// modules returns the Rego files, with or without those named *_test.rego.
func (f Files) modules(withTests bool) map[string]string {
	modules := map[string]string{}
	for name, text := range f {
		if path.Ext(name) == ".rego" && (withTests || !isTestFile(name)) {
			modules[name] = text
		}
	}
	return modules
}

// CheckEncoding refuses files that are not UTF-8.
func (f Files) CheckEncoding() error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !utf8.ValidString(f[name]) {
			return fault.Invalid.Errorf("%s:1: the file is not UTF-8", name)
		}
	}
	return nil
}

// data merges each JSON and YAML file in at its directory's path, as `opa test` does.
func (f Files) data() (jsondoc.Object, error) {
	if err := f.CheckEncoding(); err != nil {
		return nil, err
	}
	data := jsondoc.Object{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if path.Ext(name) == ".rego" || rules.IsIronicFile(name) {
			continue
		}
		value, err := datafile.Decode(name, []byte(f[name]))
		if err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			value = jsondoc.Object{path.Base(dir): value}
		}
		object, ok := value.(jsondoc.Object)
		if !ok {
			return nil, fault.Invalid.Errorf("%s:1: a data file at the top must hold an object, whose keys become data.KEY", name)
		}
		if conflict := merge(data, object); conflict != "" {
			return nil, fault.Invalid.Errorf("%s:1: data%s is also defined by another file", name, conflict)
		}
	}
	return data, nil
}

// merge copies from into into. It stops at the first key to which both give a value, and returns its path.
func merge(into, from jsondoc.Object) (conflict string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		old, taken := into[key]
		if !taken {
			into[key] = from[key]
			continue
		}
		left, leftOK := old.(jsondoc.Object)
		right, rightOK := from[key].(jsondoc.Object)
		if !leftOK || !rightOK {
			return "." + key
		}
		if conflict := merge(left, right); conflict != "" {
			return "." + key + conflict
		}
	}
	return ""
}

// Expectations names the orders and cabling plans.
func (f Files) Expectations() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return !acceptance.IsFile(name) })
}

// WithoutExpectations returns the files that the evaluators need.
func (f Files) WithoutExpectations() Files {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(name, _ string) bool { return acceptance.IsFile(name) })
	return rest
}

// Judges reports whether any of the files is a policy, a library, an expectation or a list of rules.
func (f Files) Judges() bool {
	return len(f.modules(false))+len(f.Expectations())+len(f.IronicRuleFiles()) > 0
}

// Validate checks files that did not come from ReadFiles.
func (f Files) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !fs.ValidPath(name) || !Wanted(name) {
			return fault.Invalid.Errorf("%q is not the relative path of a Rego, JSON or YAML file, or of a cabling plan", name)
		}
	}
	return nil
}
