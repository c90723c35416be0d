package node

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Port is one network interface of a node. Its address is unique over all nodes.
type Port struct {
	UUID            string `json:"uuid,omitempty"`
	NodeUUID        string `json:"node_uuid,omitempty"`
	Address         string `json:"address"`
	Name            string `json:"name,omitempty"` // unique over all ports
	PXEEnabled      bool   `json:"pxe_enabled"`
	PhysicalNetwork string `json:"physical_network,omitempty"`
	IsSmartNIC      bool   `json:"is_smartnic,omitempty"`

	LocalLinkConnection jsondoc.Object `json:"local_link_connection,omitempty"`
	Extra               jsondoc.Object `json:"extra,omitempty"`
	InternalInfo        jsondoc.Object `json:"internal_info,omitempty"`

	CreatedAt time.Time `json:"created_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// Clone returns a copy that shares nothing with p, and whose objects are all writable.
func (p Port) Clone() Port {
	p.LocalLinkConnection = jsondoc.CloneObject(p.LocalLinkConnection)
	p.Extra = jsondoc.CloneObject(p.Extra)
	p.InternalInfo = jsondoc.CloneObject(p.InternalInfo)
	return p
}

// Document returns the port as the Bare Metal API shows it.
func (p Port) Document() jsondoc.Object {
	p = p.Clone()
	return addMissingFields(jsondoc.Object{
		"uuid":                  orNull(p.UUID),
		"node_uuid":             orNull(p.NodeUUID),
		"address":               p.Address,
		"name":                  orNull(p.Name),
		"pxe_enabled":           p.PXEEnabled,
		"physical_network":      orNull(p.PhysicalNetwork),
		"is_smartnic":           p.IsSmartNIC,
		"local_link_connection": p.LocalLinkConnection,
		"extra":                 p.Extra,
		"internal_info":         p.InternalInfo,
		"created_at":            formatTime(p.CreatedAt),
		"updated_at":            formatTime(p.UpdatedAt),
	}, PortFields)
}

// PortFromDocument is the inverse of Port.Document.
func PortFromDocument(doc jsondoc.Object) (Port, error) {
	doc, err := checkFields(doc, PortFields)
	if err != nil {
		return Port{}, err
	}
	var p Port
	if err := jsondoc.Convert(doc, &p); err != nil {
		return Port{}, fault.Invalid.Errorf("not a port: %w", err)
	}
	p.Address = strings.ToLower(p.Address)
	if id, ok := p.LocalLinkConnection["switch_id"].(string); ok {
		p.LocalLinkConnection["switch_id"] = strings.ToLower(id)
	}
	return p, nil
}

// Validate checks the values that an operator or a hook can set.
func (p Port) Validate() error {
	if !macPattern.MatchString(p.Address) {
		return fault.Invalid.Errorf("address %q is not a MAC: write six hex pairs, such as 52:54:00:12:34:56", p.Address)
	}
	if IsUUID(p.Name) || strings.Contains(p.Name, "/") || slices.Contains([]string{"detail", ".", ".."}, p.Name) {
		return fault.Invalid.Errorf("name %q is not valid: /v1/ports/NAME would not lead to the port", p.Name)
	}
	if p.IsSmartNIC && p.LocalLinkConnection["hostname"] == nil {
		return fault.Invalid.Errorf("a smart NIC needs hostname and port_id in local_link_connection")
	}
	return ValidateLink(p.LocalLinkConnection)
}

// The keys of a link to a VXLAN tunnel endpoint, as OVN names them.
const (
	vtepLogical  = "vtep-logical-switch"
	vtepPhysical = "vtep-physical-switch"
)

// IsVTEPLink reports whether a local_link_connection names a tunnel endpoint in place of a switch or a host.
func IsVTEPLink(link jsondoc.Object) bool {
	return link[vtepLogical] != nil || link[vtepPhysical] != nil
}

var (
	linkKeys   = []string{"switch_id", "port_id", "switch_info", "hostname", "network_type", vtepLogical, vtepPhysical}
	datapathID = regexp.MustCompile(`^[0-9a-f]{16}$`)
)

// ValidateLink checks a port's local_link_connection by Ironic's rules.
func ValidateLink(link jsondoc.Object) error {
	for _, key := range slices.Sorted(maps.Keys(link)) {
		if !slices.Contains(linkKeys, key) {
			return fault.Invalid.Errorf("local_link_connection has no key %q; it takes %s", key, strings.Join(linkKeys, ", "))
		}
		if _, ok := link[key].(string); !ok {
			return fault.Invalid.Errorf("local_link_connection.%s must be text", key)
		}
	}
	if id, ok := link["switch_id"].(string); ok && !macPattern.MatchString(id) && !datapathID.MatchString(id) {
		return fault.Invalid.Errorf("local_link_connection.switch_id %q is neither a MAC nor 16 hex digits", id)
	}
	if IsVTEPLink(link) && (link[vtepLogical] == nil || link[vtepPhysical] == nil || link["port_id"] == nil) {
		return fault.Invalid.Errorf("local_link_connection needs %s, %s and port_id together", vtepLogical, vtepPhysical)
	}
	switch link["network_type"] {
	case "unmanaged":
		return nil
	case nil, "managed":
	default:
		return fault.Invalid.Errorf("local_link_connection.network_type must be managed or unmanaged")
	}
	if len(link) == 0 {
		return nil
	}
	namesPeer := link["switch_id"] != nil || link["hostname"] != nil || IsVTEPLink(link)
	if link["port_id"] == nil || !namesPeer {
		return fault.Invalid.Errorf("local_link_connection needs port_id with switch_id or hostname")
	}
	return nil
}
