package node

import (
	"fmt"
	"unicode/utf8"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Field is one top-level key of a node's or port's document.
type Field struct {
	Writable bool
	// Since is the minor version of the Bare Metal API below which the field is hidden. Those up to 1.84 never are.
	Since int
	shape shape
	limit int // of text, in characters
	unset any // what the field shows when it has no value
}

// shape is the JSON type of a field.
type shape int

const (
	anything shape = iota
	text
	boolean
	object
	list
)

func writableText(limit int) Field { return Field{Writable: true, shape: text, limit: limit} }
func writableBool(unset any) Field { return Field{Writable: true, shape: boolean, unset: unset} }

func (f Field) since(minor int) Field {
	f.Since = minor
	return f
}

var (
	readOnly       = Field{}
	readOnlyObject = Field{shape: object}
	writableObject = Field{Writable: true, shape: object}
)

// Fields lists the fields of a node, as of Bare Metal API 1.96.
var Fields = map[string]Field{
	"uuid":            readOnly,
	"created_at":      readOnly,
	"updated_at":      readOnly,
	"name":            writableText(255),
	"driver":          writableText(255),
	"description":     writableText(4096),
	"auto_discovered": {unset: false},
	"traits":          {shape: list},

	"driver_info":          writableObject,
	"properties":           writableObject,
	"extra":                writableObject,
	"instance_info":        writableObject,
	"network_data":         writableObject,
	"driver_internal_info": readOnlyObject,

	"provision_state":        readOnly,
	"target_provision_state": readOnly,
	"provision_updated_at":   readOnly,
	"power_state":            readOnly,
	"target_power_state":     readOnly,
	"last_error":             readOnly,
	"inspection_started_at":  readOnly,
	"inspection_finished_at": readOnly,
	"maintenance":            writableBool(false),
	"maintenance_reason":     readOnly,
	"fault":                  readOnly,

	"instance_uuid":    writableText(36),
	"chassis_uuid":     writableText(36),
	"parent_node":      writableText(255),
	"resource_class":   writableText(80),
	"owner":            writableText(255),
	"lessee":           writableText(255),
	"shard":            writableText(255),
	"conductor_group":  {Writable: true, shape: text, limit: 255, unset: ""},
	"protected":        writableBool(false),
	"protected_reason": writableText(4096),
	"retired":          writableBool(false),
	"retired_reason":   writableText(4096),
	"automated_clean":  writableBool(nil),

	"disable_power_off": writableBool(false).since(95),

	"bios_interface":       writableText(255),
	"boot_interface":       writableText(255),
	"console_interface":    writableText(255),
	"deploy_interface":     writableText(255),
	"firmware_interface":   writableText(255).since(86),
	"inspect_interface":    writableText(255),
	"management_interface": writableText(255),
	"network_interface":    writableText(255),
	"power_interface":      writableText(255),
	"raid_interface":       writableText(255),
	"rescue_interface":     writableText(255),
	"storage_interface":    writableText(255),
	"vendor_interface":     writableText(255),

	"reservation":        readOnly,
	"conductor":          readOnly,
	"allocation_uuid":    readOnly,
	"console_enabled":    {unset: false},
	"boot_mode":          readOnly,
	"secure_boot":        readOnly,
	"clean_step":         readOnlyObject,
	"deploy_step":        readOnlyObject,
	"service_step":       readOnlyObject.since(87),
	"raid_config":        readOnlyObject,
	"target_raid_config": readOnlyObject,
}

// PortFields lists the fields of a port, as of Bare Metal API 1.96.
var PortFields = map[string]Field{
	"uuid":                  readOnly,
	"created_at":            readOnly,
	"updated_at":            readOnly,
	"address":               writableText(255),
	"name":                  writableText(255).since(88),
	"node_uuid":             writableText(255),
	"pxe_enabled":           writableBool(true),
	"is_smartnic":           writableBool(false),
	"physical_network":      writableText(64),
	"portgroup_uuid":        writableText(36),
	"extra":                 writableObject,
	"local_link_connection": writableObject,
	"internal_info":         readOnlyObject,
}

// empty returns what the field shows when it has no value.
func (f Field) empty() any {
	switch f.shape {
	case object:
		return jsondoc.Object{}
	case list:
		return []any{}
	default:
		return f.unset
	}
}

// read checks a value against the field's type. Clients send booleans as text too.
func (f Field) read(value any) (any, error) {
	if value == nil {
		return f.empty(), nil
	}
	switch f.shape {
	case text:
		s, ok := value.(string)
		if !ok || utf8.RuneCountInString(s) > f.limit {
			return nil, fmt.Errorf("must be text of at most %d characters", f.limit)
		}
	case boolean:
		b, ok := jsondoc.ParseBool(fmt.Sprint(value))
		if !ok {
			return nil, fmt.Errorf("must be true or false")
		}
		return b, nil
	case object:
		if _, ok := value.(jsondoc.Object); !ok {
			return nil, fmt.Errorf("must be a JSON object")
		}
	}
	return value, nil
}

// addMissingFields gives every field that doc lacks its unset value.
func addMissingFields(doc jsondoc.Object, fields map[string]Field) jsondoc.Object {
	for name, field := range fields {
		if doc[name] == nil {
			doc[name] = field.empty()
		}
	}
	return doc
}

// checkFields returns a copy of doc whose known fields are all present and of their type.
func checkFields(doc jsondoc.Object, fields map[string]Field) (jsondoc.Object, error) {
	doc = jsondoc.CloneObject(doc)
	for name, field := range fields {
		value, err := field.read(doc[name])
		if err != nil {
			return nil, fault.Invalid.Errorf("%s %w", name, err)
		}
		doc[name] = value
	}
	return doc, nil
}
