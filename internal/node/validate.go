package node

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
)

var (
	uuidPattern  = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)
	namePattern  = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,255}$`)
	traitPattern = regexp.MustCompile(`^(CUSTOM|HW|COMPUTE|STORAGE|MISC|OWNER)_[A-Z0-9_]+$`)

	// These would be read as routes, or as steps in a URL's path.
	reservedNames = []string{"detail", "validate", "states", "management", "maintenance", "vendor_passthru", ".", ".."}
)

// IsUUID tells a UUID from a node's name.
func IsUUID(text string) bool { return uuidPattern.MatchString(text) }

// ParseUUID returns a UUID in lower case with its dashes, or false for a name.
func ParseUUID(text string) (string, bool) {
	if !IsUUID(text) {
		return "", false
	}
	return uuid.MustParse(strings.ReplaceAll(text, "-", "")).String(), true
}

// ValidateName checks a node's name.
func ValidateName(name string) error {
	switch {
	case !namePattern.MatchString(name):
		return fault.Invalid.Errorf("name %q is not valid: use 1 to 255 letters, digits and . _ ~ -", name)
	case IsUUID(name):
		return fault.Invalid.Errorf("name %q is not valid: it looks like a UUID", name)
	case slices.Contains(reservedNames, name):
		return fault.Invalid.Errorf("name %q is not valid: it is reserved", name)
	}
	return nil
}

// ValidateTrait accepts custom traits and names in the standard traits' namespaces.
func ValidateTrait(trait string) error {
	if len(trait) > 255 || !traitPattern.MatchString(trait) {
		return fault.Invalid.Errorf("trait %q is not valid: use a standard trait, or CUSTOM_ and then A-Z, 0-9 and _", trait)
	}
	return nil
}

// Validate checks the values that an operator or a policy can set.
func (n Node) Validate() error {
	if n.Driver == "" {
		return fault.Invalid.Errorf("a node needs a driver")
	}
	if n.InstanceUUID != "" && !IsUUID(n.InstanceUUID) {
		return fault.Invalid.Errorf("instance_uuid %q is not a UUID", n.InstanceUUID)
	}
	for _, trait := range n.Traits {
		if err := ValidateTrait(trait); err != nil {
			return err
		}
	}
	if n.Name == "" {
		return nil
	}
	return ValidateName(n.Name)
}
