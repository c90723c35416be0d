package policies

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/policies/effect"
)

// secretKey makes an attribute's value a reference: {"$secret": "dell-bmc"}.
const secretKey = "$secret"

// secrets is a directory with one file for each secret. It is read at each run, so that secrets can rotate.
type secrets struct {
	dir   string
	names []any
}

func listSecrets(dir string) (secrets, error) {
	s := secrets{dir: dir, names: []any{}}
	if dir == "" {
		return s, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return s, fault.Conflict.Errorf("policies.secrets_dir cannot be read: %w", err)
	}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			s.names = append(s.names, entry.Name())
		}
	}
	return s, nil
}

// resolve returns a request's value, or the secret that it names.
func (s secrets) resolve(r effect.Request) (any, error) {
	reference, _ := r.Value.(jsondoc.Object)
	name, isReference := reference[secretKey].(string)
	inDriverInfo := strings.HasPrefix(r.Key+"/", "/driver_info/")
	maskedByAPI := r.Kind == effect.Attribute && inDriverInfo && secret.IsKey(filepath.Base(r.Key))
	switch {
	case !isReference && inDriverInfo && mentionsSecret(r.Value):
		return nil, fmt.Errorf(`%s: a secret must be the whole value of its attribute, written {"$secret": "NAME"}`, r.Key)
	case !isReference:
		return r.Value, nil
	case !maskedByAPI:
		return nil, fmt.Errorf("%s cannot hold the secret %q, as the API would show it; secrets go to keys such as /driver_info/ipmi_password", r.Key, name)
	case s.dir == "":
		return nil, fmt.Errorf("%s names the secret %q, but policies.secrets_dir is not set", r.Key, name)
	case !slices.Contains(s.names, any(name)):
		return nil, fmt.Errorf("%s names the secret %q, but policies.secrets_dir has no such file", r.Key, name)
	}
	text, err := secret.ReadNamed(s.dir, name)
	if err != nil {
		return nil, fmt.Errorf("%s names the secret %q, which cannot be read: %w", r.Key, name, err)
	}
	return text, nil
}

// mentionsSecret reports whether a secret reference appears anywhere inside a value.
func mentionsSecret(value any) bool {
	text, err := json.Marshal(value)
	return err == nil && bytes.Contains(text, []byte(`"`+secretKey+`":`))
}
