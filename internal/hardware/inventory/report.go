package inventory

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// Report is the body of a ramdisk's callback.
type Report struct {
	Inventory    Inventory
	RawInventory json.RawMessage // as received; nil if the report has no inventory object
	Document     jsondoc.Object  // the inventory as free-form JSON (see the function Document); shared, so do not change it
	Extras       jsondoc.Object  // the other top-level keys except logs; known ones have their proper types
	Error        string          // the ramdisk's own error
	Warnings     []string        // what was skipped, and why

	// Typed views of Extras.
	RootDisk   Disk             // the ramdisk's choice; zero if it made none
	PCIDevices []PCIDevice      // empty if they were not collected
	RawLLDP    map[string][]TLV // by interface name; see TLVs
	NUMA       NUMATopology     // empty if it was not collected
	Unread     []Unread         // what a BMC or a ramdisk failed to show
}

// collected gives the types of what the collectors add to a report. Some are listed
// only so that their types are corrected, since typed clients refuse a document over one bad value.
type collected struct {
	BootInterface string           `json:"boot_interface"`
	RootDisk      Disk             `json:"root_disk"`
	PCIDevices    []PCIDevice      `json:"pci_devices"`
	RawLLDP       map[string][]TLV `json:"lldp_raw"`
	BMC           struct {
		Unread []Unread `json:"unread"`
	} `json:"bmc"`
	Configuration struct {
		Collectors []string `json:"collectors"`
		Managers   []struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"managers"`
	} `json:"configuration"`
	NUMA   NUMATopology                         `json:"numa_topology"`
	Unread []Unread                             `json:"unread"`
	Extra  map[string]map[string]map[string]any `json:"extra"`
}

// Parse reads a report. It fails only if body is not a JSON object.
func Parse(body []byte) (*Report, error) {
	if err := checkObject(body); err != nil {
		return nil, err
	}
	r := &Report{}
	d := newDecoder()
	var raw []byte
	for m := range members(body) {
		if m.key == "inventory" {
			raw = m.value
		}
	}
	if isObject(raw) {
		r.RawInventory = bytes.Clone(raw)
		r.Document = secret.Mask(d.object("inventory", raw, &r.Inventory)).(jsondoc.Object)
	}

	var extras collected
	r.Extras = d.object("", body, &extras, "inventory", "logs")
	r.RootDisk = extras.RootDisk
	r.PCIDevices = extras.PCIDevices
	r.RawLLDP = extras.RawLLDP
	r.NUMA = extras.NUMA
	r.Unread = append(extras.BMC.Unread, extras.Unread...)
	for _, unread := range extras.Unread {
		d.warnings.Addf("the ramdisk could not read %s: %s", joinNonEmpty(" of ", unread.List, unread.Path), unread.Reason)
	}
	r.Error = errorText(r.Extras["error"])
	if r.Error != "" {
		r.Extras["error"] = r.Error
	} else if r.Extras["error"] != nil {
		r.Extras["error"] = nil
	}
	r.Warnings = d.warnings.List()
	return r, nil
}

// Document returns a stored inventory as free-form JSON in which every known key has
// its proper type or is null. Unknown keys are kept, and secrets masked.
func Document(rawInventory json.RawMessage) jsondoc.Object {
	doc, _ := decodeInventory(rawInventory)
	return doc
}

func decodeInventory(rawInventory json.RawMessage) (doc jsondoc.Object, typed Inventory) {
	if !json.Valid(rawInventory) {
		return jsondoc.Object{}, typed
	}
	doc = newDecoder().object("inventory", rawInventory, &typed)
	return secret.Mask(doc).(jsondoc.Object), typed
}

// SplitLogs takes the logs out of a report. The other values stay byte for byte.
// logs is the decoded archive, or nil if there is none or it is not base64.
func SplitLogs(body []byte) (rest, logs []byte, err error) {
	if err := checkObject(body); err != nil {
		return nil, nil, err
	}
	var encoded []byte
	rest = []byte("{")
	for m := range members(body) {
		if m.key == "logs" {
			encoded = m.value
			continue
		}
		if len(rest) > 1 {
			rest = append(rest, ',')
		}
		rest = append(rest, m.text...)
	}
	if encoded == nil {
		return body, nil, nil
	}
	return append(rest, '}'), decodeLogs(encoded), nil
}

func decodeLogs(value []byte) []byte {
	if value[0] != '"' {
		return nil
	}
	text := value[1 : len(value)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		text = []byte(unquote(value))
	}
	logs, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil
	}
	if len(logs) == 0 {
		return nil
	}
	return logs
}

func checkObject(body []byte) error {
	if !json.Valid(body) {
		// Unmarshal checks the syntax before it decodes anything, and says what is wrong.
		return fault.Invalid.Errorf("the report is not valid JSON: %w", json.Unmarshal(body, new(any)))
	}
	if !isObject(body) {
		return fault.Invalid.Errorf("the report must be a JSON object")
	}
	return nil
}

// errorText reads the error key, which ought to be text or null.
func errorText(value any) string {
	if isBlank(value) || value == false || value == jsondoc.Int(0) {
		return ""
	}
	if text, ok := value.(string); ok {
		return strings.TrimSpace(text)
	}
	text, _ := json.Marshal(secret.Mask(value))
	return string(text)
}
