package inspector

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"muster/internal/platform/jsondoc"
)

// conf is an inspector.conf. It notes which options have been read, so that the rest can be named.
type conf struct {
	options []string            // section.option, as written and in the file's order
	values  map[string][]string // by present name; an option may be repeated
	read    map[string]bool
}

// defaults are ironic-inspector's, for the options that have a counterpart.
var defaults = map[string]string{
	"default.listen_address":            "::",
	"default.listen_port":               "5050",
	"default.auth_strategy":             "keystone",
	"default.http_basic_auth_user_file": "/etc/ironic-inspector/htpasswd",
	"default.timeout":                   "3600",
	"default.clean_up_period":           "60",
	"default.introspection_delay":       "5",

	"processing.default_processing_hooks":    "ramdisk_error,root_disk_selection,scheduler,validate_interfaces,capabilities,pci_devices",
	"processing.processing_hooks":            "$default_processing_hooks",
	"processing.add_ports":                   "pxe",
	"processing.keep_ports":                  "all",
	"processing.overwrite_existing":          "true",
	"processing.update_pxe_enabled":          "true",
	"processing.disk_partitioning_spacing":   "true",
	"processing.power_off":                   "true",
	"processing.permit_active_introspection": "false",

	"keystone_authtoken.auth_protocol":     "https",
	"keystone_authtoken.auth_host":         "127.0.0.1",
	"keystone_authtoken.auth_port":         "35357",
	"keystone_authtoken.admin_tenant_name": "admin",

	"discovery.enroll_node_driver": "fake-hardware",
	"capabilities.cpu_flags":       "vmx:cpu_vt,svm:cpu_vt,aes:cpu_aes,pse:cpu_hugepages,pdpe1gb:cpu_hugepages_1g,smx:cpu_txt",
	"extra_hardware.strict":        "false",

	"pxe_filter.driver":                "iptables",
	"pxe_filter.sync_period":           "15",
	"pxe_filter.deny_unknown_macs":     "false",
	"iptables.dnsmasq_interface":       "br-ctlplane",
	"iptables.firewall_chain":          "ironic-inspector",
	"iptables.ip_version":              "4",
	"dnsmasq_pxe_filter.dhcp_hostsdir": "/var/lib/ironic-inspector/dhcp-hostsdir",
}

// readConf reads files in order, a later value of an option replacing an earlier one.
func readConf(paths ...string) (*conf, error) {
	c := &conf{values: map[string][]string{}, read: map[string]bool{}}
	for _, path := range paths {
		file, err := ini.LoadSources(ini.LoadOptions{
			AllowShadows: true, AllowDuplicateShadowValues: true, AllowPythonMultilineValues: true,
			IgnoreInlineComment: true, IgnoreContinuation: true,
		}, path)
		if ini.IsErrDelimiterNotFound(err) || ini.IsErrEmptyKeyName(err) {
			// These errors quote the line, which may be a password, so they are not passed on.
			return nil, fmt.Errorf("%s has a line that is neither [section] nor option = value", path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read ironic-inspector's settings: %w", err)
		}
		c.add(file)
	}
	return c, nil
}

// add records the options of one file. Within a file, an option's present name wins over an older one.
func (c *conf) add(file *ini.File) {
	values := map[string][]string{}
	var older []string
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			option := strings.ToLower(section.Name()) + "." + key.Name()
			if !slices.Contains(c.options, option) {
				c.options = append(c.options, option)
			}
			if presentName(option) != option {
				older = append(older, option)
			}
			given := key.ValueWithShadows() // it leaves out an empty value
			if len(given) == 0 {
				given = []string{""}
			}
			values[option] = append(values[option], given...)
		}
	}
	for _, option := range older {
		if name := presentName(option); values[name] == nil {
			values[name] = values[option]
		}
	}
	for option, given := range values {
		c.values[option] = append(c.values[option], given...)
	}
}

// reference is $$, $name, ${name} or ${section.name}.
var reference = regexp.MustCompile(`\$(?:\$|\w+|\{[\w.]+\})`)

// get returns an option's value or its default, with references to other options expanded.
func (c *conf) get(option string) string {
	value, _ := c.expanded(option, 0)
	return value
}

// maxReferenceDepth ends the expansion of options that refer to each other in a circle.
const maxReferenceDepth = 8

// expanded is get for an option that was reached through depth references.
// known is false if the option has neither a value nor a default.
func (c *conf) expanded(option string, depth int) (value string, known bool) {
	c.read[option] = true
	value, known = defaults[option]
	if given := c.values[option]; len(given) > 0 {
		value = given[len(given)-1]
		known = true
	}
	if !known {
		return "", false
	}
	section, _, _ := strings.Cut(option, ".")
	value = reference.ReplaceAllStringFunc(strings.TrimSpace(value), func(text string) string {
		return c.resolve(text, section, depth)
	})
	return value, true
}

// resolve returns the value of one reference in a section, or its own text if it names no option.
func (c *conf) resolve(text, section string, depth int) string {
	if text == "$$" {
		return "$"
	}
	if depth >= maxReferenceDepth {
		return text
	}
	name := strings.Trim(text[1:], "{}")
	for _, option := range []string{strings.ToLower(name), section + "." + name, "default." + name} {
		if value, known := c.expanded(option, depth+1); known {
			return value
		}
	}
	return text
}

// all returns each value of an option that may be repeated.
func (c *conf) all(option string) []string {
	c.read[option] = true
	return c.values[option]
}

func (c *conf) isTrue(option string) bool {
	value, _ := jsondoc.ParseBool(c.get(option))
	return value
}

func (c *conf) list(option string) (items []string) {
	for item := range strings.SplitSeq(c.get(option), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// documentedName writes an option as ironic-inspector's documentation does.
func documentedName(option string) string {
	section, name, _ := strings.Cut(option, ".")
	if section == "default" {
		section = "DEFAULT"
	}
	return "[" + section + "] " + name
}
