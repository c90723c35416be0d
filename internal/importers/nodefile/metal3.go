package nodefile

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/textfile"
)

// manifests reads Metal3's BareMetalHosts from Kubernetes documents. A host's Secret may come anywhere in the file.
type manifests struct {
	secrets map[objectName]jsondoc.Object
}

type objectName struct{ namespace, name string }

func isManifest(top jsondoc.Object) bool { return textOf(top["kind"]) != "" }

// add notes a document's Secrets, and returns its hosts. Other kinds of object are no nodes.
func (m manifests) add(doc jsondoc.Object) (hosts []listedNode) {
	switch kind := textOf(doc["kind"]); {
	case kind == "Secret":
		m.secrets[objectName{namespace: textAt(doc, "metadata", "namespace"), name: textAt(doc, "metadata", "name")}] = doc
	case kind == "BareMetalHost":
		doc["name"] = textAt(doc, "metadata", "name") // for errors to name the host
		hosts = append(hosts, listedNode{value: doc, convert: m.fromHost})
	case strings.HasSuffix(kind, "List"):
		items, _ := doc["items"].([]any)
		for _, item := range items {
			object, _ := item.(jsondoc.Object)
			hosts = append(hosts, m.add(object)...)
		}
	}
	return hosts
}

func (m manifests) fromHost(host jsondoc.Object) (jsondoc.Object, error) {
	spec, err := objectAt(host, "spec")
	if err != nil {
		return nil, err
	}
	r := newRow()
	r.doc["name"] = host["name"]
	r.addMACs(textOf(spec["bootMACAddress"]))
	if isInService(host, spec) {
		r.doc["provision_state"] = string(node.Active)
	}
	err = cmp.Or(
		r.setBMCURL(textAt(spec, "bmc", "address")),
		m.setCredentials(r, textAt(host, "metadata", "namespace"), textAt(spec, "bmc", "credentialsName")),
		r.setValue(column{section: topLevel, key: "description"}, spec["description"]),
		r.setValue(column{section: "properties", key: "cpu_arch"}, spec["architecture"]),
		r.setCapabilities(bootModes[textOf(spec["bootMode"])]),
		r.setRootDeviceHints(spec),
	)
	if err != nil {
		return nil, err
	}
	skipsCheck, _ := jsondoc.ParseBool(textAt(spec, "bmc", "disableCertificateVerification"))
	if skipsCheck && r.doc["driver"] == "redfish" {
		r.bmc["verify_ca"] = "false"
	}
	return r.doc, r.resolveDriver()
}

var bootModes = map[string]string{"legacy": "boot_mode:bios", "UEFI": "boot_mode:uefi", "UEFISecureBoot": "boot_mode:uefi,secure_boot:true"}

// isInService reports whether a host runs a workload, or has been given one.
func isInService(host, spec jsondoc.Object) bool {
	isExternal, _ := jsondoc.ParseBool(textOf(spec["externallyProvisioned"]))
	isClaimed := textAt(spec, "consumerRef", "name") != "" || textAt(spec, "image", "url") != "" || textAt(spec, "customDeploy", "method") != ""
	state := textAt(host, "status", "provisioning", "state")
	return isExternal || isClaimed || slices.Contains([]string{"provisioning", "provisioned", "externally provisioned"}, state)
}

// setBMCURL reads an address such as ipmi://HOST:PORT or redfish-virtualmedia+http://HOST/redfish/v1/Systems/1. Without a scheme it is IPMI.
func (r row) setBMCURL(address string) error {
	if address == "" {
		r.doc["driver"] = "fake-hardware" // Metal3 does not manage such a host's power either.
		return nil
	}
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = "[" + address + "]"
	}
	if !strings.Contains(address, "://") {
		address = "ipmi://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		// The address is not quoted, as it may hold a password.
		return errors.New("bmc.address is not a URL such as redfish://192.0.2.1/redfish/v1/Systems/1")
	}
	kind, transport, _ := strings.Cut(parsed.Scheme, "+")
	driver := driverFor(kind)
	r.doc["driver"] = driver
	switch driver {
	case "redfish":
		r.bmc["address"] = cmp.Or(transport, "https") + "://" + parsed.Host
		if strings.Contains(parsed.Path, "/Systems/") {
			r.bmc["system_id"] = parsed.Path
		}
	case "ipmi":
		r.bmc["address"] = parsed.Hostname()
		if kind != "irmc" { // Its port is that of its web service.
			r.bmc["port"] = parsed.Port()
		}
		r.bmc["priv_level"] = parsed.Query().Get("privilegelevel")
	default:
		return fmt.Errorf("bmc.address has the scheme %.40q; Muster speaks redfish and ipmi", kind)
	}
	maps.DeleteFunc(r.bmc, func(_, value string) bool { return value == "" })
	return nil
}

func (m manifests) setCredentials(r row, namespace, name string) error {
	if name == "" {
		return nil
	}
	secret := m.secrets[objectName{namespace: namespace, name: name}]
	if secret == nil {
		secret = m.secrets[objectName{name: name}] // It goes wherever the file is applied.
	}
	if secret == nil {
		return fmt.Errorf("the file has no Secret named %.64q in the host's namespace; add it, as kubectl get baremetalhosts,secrets -o yaml does", name)
	}
	for _, key := range []string{"username", "password"} {
		decoded, err := base64.StdEncoding.DecodeString(textAt(secret, "data", key))
		if err != nil || textfile.CheckUTF8(string(decoded), "") != nil {
			return fmt.Errorf("data.%s of the Secret %.64q is not text in base64; plain text goes under stringData", key, name)
		}
		// Metal3 trims them too, as they are often made with echo.
		value := strings.TrimSpace(cmp.Or(textAt(secret, "stringData", key), string(decoded)))
		if value == "" {
			return fmt.Errorf("the Secret %.64q has no %s", name, key)
		}
		r.bmc[key] = value
	}
	return nil
}

// metal3Hints gives Ironic's key and operator for each of Metal3's root device hints.
var metal3Hints = map[string]struct{ key, operator string }{
	"deviceName":         {key: "name", operator: "s== "},
	"hctl":               {key: "hctl", operator: "s== "},
	"serialNumber":       {key: "serial", operator: "s== "},
	"wwn":                {key: "wwn", operator: "s== "},
	"wwnWithExtension":   {key: "wwn_with_extension", operator: "s== "},
	"wwnVendorExtension": {key: "wwn_vendor_extension", operator: "s== "},
	"model":              {key: "model", operator: "<in> "},
	"vendor":             {key: "vendor", operator: "<in> "},
	"minSizeGigabytes":   {key: "size", operator: ">= "},
	"rotational":         {key: "rotational"},
}

func (r row) setRootDeviceHints(spec jsondoc.Object) error {
	given, err := objectAt(spec, "rootDeviceHints")
	if err != nil {
		return err
	}
	hints := jsondoc.Object{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		hint, known := metal3Hints[name]
		if !known {
			return fmt.Errorf("rootDeviceHints has no hint %.64q", name)
		}
		value := textOf(given[name])
		if strings.HasPrefix(value, "/dev/disk/by-path/") {
			hint.key = "by_path"
		}
		if value != "" {
			hints[hint.key] = hint.operator + value
		}
	}
	if len(hints) > 0 {
		r.section("properties")["root_device"] = hints
	}
	return nil
}
