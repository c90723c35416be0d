package inspector

import "strings"

// olderNames gives the present name of each deprecated option that ironic-inspector or one of its libraries still reads.
var olderNames = map[string]string{
	"default.ssl_ca_file":                 "ssl.ca_file",
	"default.ssl_cert_file":               "ssl.cert_file",
	"default.ssl_key_file":                "ssl.key_file",
	"default.logfile":                     "default.log_file",
	"default.logdir":                      "default.log_dir",
	"default.log_config":                  "default.log_config_append",
	"default.log-config":                  "default.log_config_append",
	"keystone_authtoken.auth_uri":         "keystone_authtoken.www_authenticate_uri",
	"keystone_authtoken.memcache_servers": "keystone_authtoken.memcached_servers",
}

// olderLoginNames is like olderNames, for the options of a login, which may be in any section.
var olderLoginNames = map[string]string{
	"auth_plugin": "auth_type",
	"tenant_id":   "project_id",
	"tenant-id":   "project_id",
	"tenant_name": "project_name",
	"tenant-name": "project_name",
	"user_name":   "username",
	"user-name":   "username",
}

// presentName returns the name under which an option is read.
func presentName(option string) string {
	if name, ok := olderNames[option]; ok {
		return name
	}
	section, name, _ := strings.Cut(option, ".")
	if name, ok := olderLoginNames[name]; ok {
		return section + "." + name
	}
	return option
}
