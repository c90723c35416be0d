// Package summary is the one narrow row that sums a node up. Selections read these rows, and decode no nodes or inventories.
package summary

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Verdict is the worst of what is wrong with a node. It is apart from the state of its run.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
)

// Verdicts lists them all.
var Verdicts = []Verdict{Pass, Warn, Fail, Unknown}

// Row sums up one node.
type Row struct {
	UUID string `db:"node_uuid"`

	// These are from the node.
	Name           string              `db:"name"`
	ProvisionState node.ProvisionState `db:"provision_state"`
	Maintenance    bool                `db:"maintenance"`
	Traits         string              `db:"traits"` // with spaces between them
	Extra          Extra               `db:"extra"`
	BMCHosts       string              `db:"bmc_hosts"` // with spaces between them

	// These are from its runs.
	State      run.State `db:"state"` // empty if it was never inspected
	Verdict    Verdict   `db:"verdict"`
	Maker      string    `db:"maker"`
	Model      string    `db:"model"`
	Serial     string    `db:"serial"`
	ReportedAt run.Time  `db:"reported_at"` // of the newest report that the hooks passed
}

// New returns the row of a node of which nothing is known yet.
func New(uuid string) Row { return Row{UUID: uuid, Verdict: Unknown} }

// Label is the node's name, or else its UUID.
func (r Row) Label() string { return cmp.Or(r.Name, r.UUID) }

// IsLocal reports whether the fields from the node are set. In a stored row they are if the node is in our database.
func (r Row) IsLocal() bool { return r.ProvisionState != "" }

// With returns the row with the fields that are from the node.
func (r Row) With(n node.Node) Row {
	r.UUID = n.UUID
	r.Name = n.Name
	r.ProvisionState = n.ProvisionState
	r.Maintenance = n.Maintenance
	r.Traits = strings.Join(n.Traits, " ")
	r.Extra = ExtraOf(n.Extra)
	r.BMCHosts = strings.Join(n.BMCHosts(), " ")
	return r
}

// Extra holds the plain values of a node's extra, as lines of a key, a tab and a value.
// A list has a line for each item. Reading 10,000 of these takes a tenth of the time of as much JSON.
type Extra string

// maxText is how many characters of a key or a value are kept.
const maxText = 256

// ExtraOf leaves out null and objects.
func ExtraOf(extra jsondoc.Object) Extra {
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		items, isList := extra[key].([]any)
		if !isList {
			items = []any{extra[key]}
		}
		for _, item := range items {
			switch item.(type) {
			case nil, jsondoc.Object, []any:
			default:
				lines.WriteString(oneLine(key) + "\t" + oneLine(fmt.Sprint(item)) + "\n")
			}
		}
	}
	return Extra(lines.String())
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.*s", maxText, text)), " ")
}

// All yields each key with each of its values.
func (e Extra) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for line := range strings.Lines(string(e)) {
			key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			if !yield(key, value) {
				return
			}
		}
	}
}

// Values returns those of one key, whatever its case.
func (e Extra) Values(key string) (values []string) {
	for k, value := range e.All() {
		if strings.EqualFold(k, key) {
			values = append(values, value)
		}
	}
	return values
}

// Rack is the node's extra.rack, or "".
func (e Extra) Rack() string { return strings.Join(e.Values("rack"), ",") }
