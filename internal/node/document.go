package node

import (
	"maps"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// Document returns the node as the Bare Metal API shows it, with every field and
// with secrets in the clear. It shares nothing with n.
func (n Node) Document() jsondoc.Object {
	n = n.Clone()
	doc := n.Other
	traits := make([]any, len(n.Traits))
	for i, trait := range n.Traits {
		traits[i] = trait
	}
	maps.Copy(doc, jsondoc.Object{
		"uuid":                   n.UUID,
		"name":                   orNull(n.Name),
		"driver":                 orNull(n.Driver),
		"network_interface":      orNull(n.NetworkInterface),
		"instance_uuid":          orNull(n.InstanceUUID),
		"auto_discovered":        n.AutoDiscovered,
		"traits":                 traits,
		"driver_info":            n.DriverInfo,
		"driver_internal_info":   n.DriverInternalInfo,
		"properties":             n.Properties,
		"extra":                  n.Extra,
		"provision_state":        orNull(n.ProvisionState),
		"target_provision_state": orNull(n.TargetProvisionState),
		"power_state":            orNull(n.PowerState),
		"target_power_state":     orNull(n.TargetPowerState),
		"last_error":             orNull(n.LastError),
		"maintenance":            n.Maintenance,
		"maintenance_reason":     orNull(n.MaintenanceReason),
		"created_at":             formatTime(n.CreatedAt),
		"updated_at":             formatTime(n.UpdatedAt),
		"provision_updated_at":   formatTime(n.ProvisionUpdatedAt),
		"inspection_started_at":  formatTime(n.InspectionStartedAt),
		"inspection_finished_at": formatTime(n.InspectionFinishedAt),
	})
	return addMissingFields(doc, Fields)
}

// ownFields are the keys of a document that Node has a Go field for.
var ownFields = []string{
	"uuid", "name", "driver", "network_interface", "instance_uuid", "auto_discovered", "traits",
	"driver_info", "driver_internal_info", "properties", "extra",
	"provision_state", "target_provision_state", "power_state", "target_power_state",
	"last_error", "maintenance", "maintenance_reason",
	"created_at", "updated_at", "provision_updated_at", "inspection_started_at", "inspection_finished_at",
}

// FromDocument is the inverse of Document. It checks the type of each field;
// Validate checks the values.
func FromDocument(doc jsondoc.Object) (Node, error) {
	other, err := checkFields(doc, Fields)
	if err != nil {
		return Node{}, err
	}
	own := jsondoc.Object{}
	for _, name := range ownFields {
		own[name] = other[name]
		delete(other, name)
	}
	var n Node
	if err := jsondoc.Convert(own, &n); err != nil {
		return Node{}, fault.Invalid.Errorf("not a node: %w", err)
	}
	// Other keeps only the fields that have a value.
	for name, field := range Fields {
		if value := other[name]; value == nil || jsondoc.Equal(value, field.empty()) {
			delete(other, name)
		}
	}
	n.Other = other
	return n, nil
}

// orNull returns nil for empty text, which the API shows as null.
func orNull[T ~string](s T) any {
	if s == "" {
		return nil
	}
	return string(s)
}

// TimeLayout is how the Bare Metal API writes a time: with a numeric zone, which gophercloud requires.
const TimeLayout = "2006-01-02T15:04:05.999999-07:00"

func formatTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(TimeLayout)
}

// MaskedDocument is Document without the secrets. As in Ironic, extra and properties are shown whole.
func (n Node) MaskedDocument() jsondoc.Object {
	doc := n.Document()
	for _, field := range []string{"driver_info", "instance_info", "driver_internal_info"} {
		doc[field] = secret.Mask(doc[field])
	}
	return doc
}
