package inspector

import (
	"cmp"
	"net"
	"strings"
)

// convertLogin converts a section of the standard OpenStack client options.
func (c *converter) convertLogin(old, section string) {
	c.set(section+".ca_file", c.get(old+".cafile"))
	c.set(section+".cert_file", c.get(old+".certfile"))
	c.set(section+".key_file", c.get(old+".keyfile"))
	c.set(section+".request_timeout", cmp.Or(c.get(old+".timeout"), c.get(old+".http_connect_timeout")))

	// The account may be in a section of its own.
	old = strings.ToLower(cmp.Or(c.get(old+".auth_section"), old))
	copyOptions := func(names ...string) {
		for _, name := range names {
			c.set(section+"."+name, c.get(old+"."+name))
		}
	}
	switch kind := c.get(old + ".auth_type"); kind {
	case "":
		c.convertAdminLogin(old, section)
	case "none":
	case "http_basic":
		copyOptions("username", "password")
	case "password", "v2password", "v3password":
		c.set(section+".auth_url", withoutVersion2(c.get(old+".auth_url")))
		copyOptions("username", "password", "project_name")
		c.convertDomains(old, section)
		c.get(old + ".system_scope") // Only marks it as read: a login without project_name has system scope.
	case "v3applicationcredential":
		copyOptions("auth_url", "application_credential_id", "application_credential_secret")
	default:
		c.note("[%s] auth_type %s has no counterpart; give %s a user or an application credential", old, kind, section)
	}
}

func (c *converter) convertDomains(old, section string) {
	for _, name := range []string{"user_domain_name", "project_domain_name"} {
		c.set(section+"."+name, cmp.Or(c.get(old+"."+name), c.get(old+".default_domain_name")))
	}
	for _, option := range []string{old + ".user_domain_id", old + ".project_domain_id", old + ".default_domain_id"} {
		if id := c.get(option); id != "" && id != "default" {
			c.note("%s: Muster names a domain; set %s.user_domain_name and %[2]s.project_domain_name", documentedName(option), section)
		}
	}
}

// convertAdminLogin converts the options that Keystone's middleware falls back on when no auth_type is set.
func (c *converter) convertAdminLogin(old, section string) {
	user := c.get(old + ".admin_user")
	if user == "" {
		return
	}
	url := c.get(old + ".identity_uri")
	if url == "" {
		host := net.JoinHostPort(c.get(old+".auth_host"), c.get(old+".auth_port"))
		url = c.get(old+".auth_protocol") + "://" + host + "/" + strings.Trim(c.get(old+".auth_admin_prefix"), "/")
	}
	c.set(section+".auth_url", withoutVersion2(strings.TrimRight(url, "/")))
	c.set(section+".username", user)
	c.set(section+".password", c.get(old+".admin_password"))
	c.set(section+".project_name", c.get(old+".admin_tenant_name"))
}

// withoutVersion2 drops the path of Keystone's retired API from a URL, as Muster speaks version 3.
func withoutVersion2(url string) string {
	if root, isVersion2 := strings.CutSuffix(strings.TrimRight(url, "/"), "/v2.0"); isVersion2 {
		return root
	}
	return url
}
