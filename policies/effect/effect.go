// Package effect applies what policies and rules ask for to a node, and undoes it later.
//
// An owned effect is one that is stored with what it takes to undo it. Each run first undoes the
// node's owned effects and then applies its own requests, so an effect lasts while it is requested.
package effect

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/platform/spelling"
)

// Kind is what an effect does.
type Kind string

// The kinds of effect. The first three are messages; the next four change the node.
const (
	Fail        Kind = "fail"
	Warn        Kind = "warn"
	Maintenance Kind = "maintenance"
	Attribute   Kind = "attribute"
	Append      Kind = "append"
	Capability  Kind = "capability"
	Trait       Kind = "trait"
	// Only Ironic's rules ask for these. The key is a path, after the port's UUID for a port.
	Port       Kind = "port"
	PluginData Kind = "plugin_data"
)

// IsMessage reports whether an effect's key is a message rather than something to set.
func (k Kind) IsMessage() bool { return k == Fail || k == Warn || k == Maintenance }

// ChangesNode reports whether a Draft applies this kind.
func (k Kind) ChangesNode() bool { return !k.IsMessage() && k != Port && k != PluginData }

// Origin says where a request came from: a Rego package at a file and line, or a JSON rule.
type Origin struct {
	Policy      string `json:"policy,omitempty"`
	File        string `json:"file,omitempty"`
	Line        int    `json:"line,omitempty"`
	Rule        string `json:"rule,omitempty"`        // a UUID
	Description string `json:"description,omitempty"` // the rule's description, shortened
}

func (o Origin) String() string {
	if o.Rule != "" {
		return "rule " + o.Rule
	}
	return "policy " + o.Policy
}

// Place is String with the file and line, or the rule's description.
func (o Origin) Place() string {
	switch {
	case o.File != "":
		return fmt.Sprintf("%s (%s:%d)", o, o.File, o.Line)
	case o.Description != "":
		return fmt.Sprintf("%s (%s)", o, o.Description)
	}
	return o.String()
}

// Request is one thing that a policy or rule asks for. Its value may be a secret.
type Request struct {
	Origin Origin `json:"-"`
	Keep   bool   `json:"-"` // never undo it
	// Sensitive hides the value, whatever its key.
	Sensitive bool `json:"-"`
	// Differs says that a request for a port or the plugin data changed it.
	Differs bool `json:"-"`

	Kind   Kind   `json:"kind"`
	Key    string `json:"key"` // a path, a capability's or trait's name, or a message
	Value  any    `json:"value,omitempty"`
	Remove bool   `json:"remove,omitempty"`

	Unique         bool `json:"unique,omitempty"`          // append only what the list lacks
	NeedsParent    bool `json:"needs_parent,omitempty"`    // create no objects on the way to the path
	KeepInterfaces bool `json:"keep_interfaces,omitempty"` // when the driver changes
}

// ChangesProperties reports whether the request is for one of the node's properties. Capabilities are one.
// A port counts too, as a node in service keeps both.
func (r Request) ChangesProperties() bool {
	if r.Kind == Attribute || r.Kind == Append {
		return jsondoc.ParsePointer(r.Key)[0] == "properties"
	}
	return r.Kind == Capability || r.Kind == Port
}

// Effect is a request as it is stored and shown, without secrets.
type Effect struct {
	Kind   Kind            `json:"kind"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value,omitempty"`
	Remove bool            `json:"remove,omitempty"`
	Origin

	Undo *Undo `json:"undo,omitempty"` // on owned effects only
}

// Undo is what it takes to reverse an effect.
type Undo struct {
	Digest  string          `json:"digest"`            // of what was written, to notice a later edit
	Before  json.RawMessage `json:"before,omitempty"`  // absent if there was nothing
	Created int             `json:"created,omitempty"` // how many keys at the end of the path had to be created
	// Kept marks an append that stays. It is remembered only so that it is not repeated.
	Kept bool `json:"kept,omitempty"`
	// FromBMC says that the run which last asked for the effect had read the BMC, and not booted a ramdisk.
	FromBMC bool `json:"from_bmc,omitempty"`
}

// String says what the effect does, in an operator's words.
func (e Effect) String() string {
	switch {
	case e.Remove:
		return fmt.Sprintf("no %s %s", e.Kind, e.Key)
	case e.Kind == Append:
		return fmt.Sprintf("%s += %s", e.Key, e.Value)
	case e.Kind == Attribute:
		return fmt.Sprintf("%s = %s", e.Key, e.Value)
	case e.Kind == Capability, e.Kind == Port, e.Kind == PluginData:
		return fmt.Sprintf("%s %s = %s", e.Kind, e.Key, e.Value)
	case e.Kind == Trait:
		return "trait " + e.Key
	}
	return fmt.Sprintf("%s: %s", e.Kind, e.Key)
}

// Shown returns the request with its secrets masked.
func (r Request) Shown() Effect {
	e := Effect{Kind: r.Kind, Key: r.Key, Remove: r.Remove, Origin: r.Origin}
	if r.Kind.IsMessage() {
		e.Key = secret.MaskText(r.Key)
	} else if r.Kind != Trait && !r.Remove {
		e.Value = encode(Masked(r.Key, r.Value))
		if r.Sensitive {
			e.Value = encode(secret.Masked)
		}
	}
	return e
}

// Masked hides the secrets in a value that lies at the named path.
func Masked(path string, value any) any {
	if secret.IsKey(path) && value != nil {
		return secret.Masked
	}
	if text, isText := value.(string); isText {
		return secret.MaskField(path, text)
	}
	return secret.Mask(value)
}

// ParsePath reads the path of an attribute, and checks that a policy may set it.
func ParsePath(text string) (jsondoc.Pointer, error) {
	path := jsondoc.ParsePointer(text)
	field, known := node.Fields[path[0]]
	switch {
	case slices.Contains(path, ""):
		return nil, fmt.Errorf("path %q has an empty key; write one such as /extra/rack", text)
	case !known:
		nearest, _ := spelling.Nearest(path[0], slices.Sorted(maps.Keys(node.Fields)))
		return nil, fmt.Errorf("path %q: a node has no field %q; the nearest is %q", text, path[0], nearest)
	case !field.Writable:
		return nil, fmt.Errorf("path %q: the field %s cannot be set as an attribute", text, path[0])
	}
	return path, nil
}

// encode is for values that came from JSON, and so cannot fail to encode.
func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// digest hashes a value. It is salted with the node's UUID, so that equal secrets do not show as equal.
func digest(nodeUUID string, value any) string {
	sum := sha256.Sum256(append([]byte(nodeUUID), encode(value)...))
	return hex.EncodeToString(sum[:12])
}
