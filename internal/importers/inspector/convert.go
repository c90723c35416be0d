// Package inspector takes over from ironic-inspector: its settings, its rules and what it has stored.
package inspector

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/processing/hooks"
)

// renamed lists the options whose value a setting takes as it is.
var renamed = []struct{ option, setting string }{
	{option: "default.introspection_delay", setting: "inspection.power_on_delay"},
	{option: "default.clean_up_period", setting: "ironic.forget_period"},
	{option: "processing.add_ports", setting: "inspection.add_ports"},
	{option: "processing.keep_ports", setting: "inspection.keep_ports"},
	{option: "processing.update_pxe_enabled", setting: "inspection.update_pxe_enabled"},
	{option: "processing.overwrite_existing", setting: "inspection.overwrite_existing"},
	{option: "processing.overwrite_existing", setting: "inspection.overwrite_links"},
	{option: "processing.power_off", setting: "inspection.power_off"},
	{option: "processing.permit_active_introspection", setting: "inspection.permit_active"},
	{option: "capabilities.cpu_flags", setting: "inspection.cpu_capabilities"},
	{option: "accelerators.known_devices", setting: "inspection.known_accelerators"},
	{option: "extra_hardware.strict", setting: "inspection.extra_hardware_strict"},
	{option: "port_physnet.cidr_map", setting: "inspection.physical_network_cidr_map"},
	{option: "pxe_filter.sync_period", setting: "pxe_filter.sync_period"},
	{option: "pxe_filter.deny_unknown_macs", setting: "pxe_filter.deny_unknown_macs"},
	{option: "iptables.ethoib_interfaces", setting: "pxe_filter.ethoib_interfaces"},
}

// replacements says what takes the place of an option, or of a whole section, that has no counterpart.
var replacements = map[string]string{
	"database":                             "Muster has its own database; see database.url",
	"coordination":                         "Temporal and the database coordinate the processes",
	"default.transport_url":                "Temporal carries the work; see temporal.address",
	"default.standalone":                   "run muster dev, or muster api and muster worker",
	"default.can_manage_boot":              "a start with manage_boot=true is always allowed",
	"default.ipmi_address_fields":          "every driver_info key that ends in _address is used",
	"processing.store_data":                "data is always stored in the database",
	"swift":                                "data is always stored in the database",
	"processing.ramdisk_logs_dir":          "logs are stored with each run; see muster logs",
	"discovery.enroll_node_fields":         "set the fields in a policy, where input.node.auto_discovered holds",
	"oslo_policy":                          "see auth.admin_roles and auth.reader_roles",
	"healthcheck":                          "/healthz and /readyz are always served",
	"dnsmasq_pxe_filter":                   "run dnsmasq as a service of its own; see pxe_filter.dnsmasq_pid_file",
	"ironic.insecure":                      "certificates are always checked; see ironic.ca_file",
	"keystone_authtoken.insecure":          "certificates are always checked; see auth.ca_file",
	"keystone_authtoken.project_id":        "give auth.project_name",
	"ironic.project_id":                    "give ironic.project_name",
	"default.listen_unix_socket":           "Muster listens on TCP",
	"default.log_file":                     "Muster logs to standard error",
	"default.log_dir":                      "Muster logs to standard error",
	"processing.always_store_ramdisk_logs": "logs are always stored",
}

// converter builds Settings from a conf.
type converter struct {
	*conf
	Settings
}

// Convert turns ironic-inspector's configuration files into Muster's settings. It spells out
// each old default, so that inspections go on as before.
func Convert(paths ...string) (Settings, error) {
	old, err := readConf(paths...)
	if err != nil {
		return Settings{}, err
	}
	c := &converter{conf: old}
	c.convertListeners()
	c.convertAuth()
	c.convertIronic()
	c.convertInspection()
	c.convertDiscovery()
	c.convertPXEFilter()
	for _, pair := range renamed {
		c.set(pair.setting, c.get(pair.option))
	}
	c.set("rules.revert", "false")
	if c.isTrue("default.debug") {
		c.set("log.level", "debug")
	}
	c.noteUnreadOptions()
	c.check()
	return c.Settings, nil
}

// set records a setting. An empty value leaves it at Muster's default.
func (c *converter) set(key, value string) {
	if value != "" {
		c.assignments = append(c.assignments, key+"="+value)
	}
}

func (c *converter) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *converter) convertListeners() {
	c.set("api.introspection_listen", net.JoinHostPort(c.get("default.listen_address"), c.get("default.listen_port")))
	c.set("api.baremetal_listen", "127.0.0.1:0") // the default port is Ironic's own
	if c.isTrue("default.use_ssl") {
		c.set("api.cert_file", c.get("ssl.cert_file"))
		c.set("api.key_file", c.get("ssl.key_file"))
		if c.get("ssl.cert_file") == "" {
			c.note("[DEFAULT] use_ssl is true, but [ssl] names no certificate; set api.cert_file and api.key_file")
		}
	}
}

func (c *converter) convertAuth() {
	switch strategy := c.get("default.auth_strategy"); strategy {
	case "noauth":
		c.set("auth.strategy", "none")
		c.set("auth.allow_unauthenticated", "true")
	case "http_basic":
		c.set("auth.strategy", "basic")
		c.set("auth.htpasswd_file", c.get("default.http_basic_auth_user_file"))
	default:
		c.set("auth.strategy", strategy)
		c.convertLogin("keystone_authtoken", "auth")
	}
}

func (c *converter) convertIronic() {
	url := c.get("ironic.endpoint_override")
	c.set("ironic.url", url)
	if url == "" {
		c.note("set ironic.url to Ironic's API: Muster does not look it up in Keystone's catalog")
	}
	c.convertLogin("ironic", "ironic")
}

func (c *converter) convertInspection() {
	c.set("inspection.hooks", strings.Join(c.usableHooks(), ","))
	if timeout := c.get("default.timeout"); timeout != "0" {
		c.set("inspection.timeout", timeout)
	} else {
		c.set("inspection.timeout", "8760h")
		c.note("[DEFAULT] timeout is 0, but every inspection must end; inspection.timeout is a year")
	}
	spacing := "0"
	if c.isTrue("processing.disk_partitioning_spacing") {
		spacing = "1"
	}
	c.set("inspection.disk_partitioning_spacing", spacing)
	c.set("inspection.pci_device_alias", strings.Join(c.all("pci_devices.alias"), ","))
}

// usableHooks keeps ironic-inspector's names, which Muster knows, and leaves out those that cannot run.
func (c *converter) usableHooks() (names []string) {
	trial := config.Default().Inspection.Processing
	bootMode := c.isTrue("capabilities.boot_mode")
	for _, name := range c.list("processing.processing_hooks") {
		if name == "capabilities" && !bootMode {
			name = "cpu-capabilities"
		}
		trial.Hooks = append(slices.Clone(names), name)
		if _, err := hooks.New(trial); err != nil {
			c.note("the hook %s is left out: %s", name, err)
		} else {
			names = trial.Hooks
		}
	}
	return names
}

func (c *converter) convertDiscovery() {
	hook := c.get("processing.node_not_found_hook")
	driver := c.get("discovery.enroll_node_driver")
	c.set("auto_discovery.enabled", fmt.Sprint(hook == "enroll"))
	c.set("auto_discovery.driver", driver)
	if hook != "" && hook != "enroll" {
		c.note("[processing] node_not_found_hook %s has no counterpart; see auto_discovery.enabled", hook)
	}
}

func (c *converter) convertPXEFilter() {
	// The options of both drivers are read, so that those of the unused one get no note.
	iptables := map[string]string{
		"pxe_filter.interface":   c.get("iptables.dnsmasq_interface"),
		"pxe_filter.chain":       c.get("iptables.firewall_chain"),
		"pxe_filter.ip_versions": c.get("iptables.ip_version"),
	}
	hostsdir := c.get("dnsmasq_pxe_filter.dhcp_hostsdir")
	switch driver := c.get("pxe_filter.driver"); driver {
	case "noop":
		c.set("pxe_filter.driver", "none")
	case "dnsmasq":
		c.set("pxe_filter.driver", driver)
		c.set("pxe_filter.hostsdir", hostsdir)
	default:
		c.set("pxe_filter.driver", driver)
		for key, value := range iptables {
			c.set(key, value)
		}
	}
}

// noteUnreadOptions notes each option of the file that nothing has read. It shows no values, which may be secret.
func (c *converter) noteUnreadOptions() {
	for _, option := range c.options {
		if c.read[presentName(option)] {
			continue
		}
		section, _, _ := strings.Cut(option, ".")
		if advice := cmp.Or(replacements[presentName(option)], replacements[section]); advice != "" {
			c.note("%s has no counterpart: %s", documentedName(option), advice)
		} else {
			c.note("%s has no counterpart, or is not in use", documentedName(option))
		}
	}
}

// check loads the converted settings, and notes the error that would stop Muster from starting.
func (c *converter) check() {
	if _, err := config.Load(config.Sources{Set: c.assignments}); err != nil {
		c.note("Muster will not start until this is mended: %s", err)
	}
}
