package config

import (
	"errors"
	"time"
)

// Auth says who may call the APIs.
type Auth struct {
	Strategy             string        `key:"strategy" default:"none" oneof:"none,basic,keystone" help:"How callers are authenticated."`
	AllowUnauthenticated bool          `key:"allow_unauthenticated" default:"false" help:"Allow listening beyond loopback with the strategy none."`
	HtpasswdFile         string        `key:"htpasswd_file" help:"For basic: users and their bcrypt hashes, as htpasswd -B writes them. It is read again when it changes."`
	Readers              []string      `key:"readers" help:"For basic: the users who may only read statuses and nodes. Users who are neither readers nor viewers are admins."`
	Viewers              []string      `key:"viewers" help:"For basic: the users who may also see hardware and findings, and change nothing."`
	AdminRoles           []string      `key:"admin_roles" default:"admin,service" help:"For keystone: the roles that make an admin, in any scope."`
	ReaderRoles          []string      `key:"reader_roles" default:"reader" help:"For keystone: the roles that make a reader, in the system scope."`
	ViewerRoles          []string      `key:"viewer_roles" default:"viewer" help:"For keystone: the roles that make a viewer, in the system scope."`
	TokenCacheTime       time.Duration `key:"token_cache_time" default:"1m" help:"For keystone: how long a valid token is trusted before Keystone is asked again. The settings after this one are the login that Muster asks with."`

	OpenStack
}

func (a Auth) check(*Config) error {
	switch {
	case a.Strategy == "basic" && a.HtpasswdFile == "":
		return errors.New("auth.strategy=basic needs auth.htpasswd_file; make one with htpasswd -B -c FILE USER")
	case a.Strategy == "keystone" && a.AuthURL == "" && a.Cloud == "":
		return errors.New("auth.strategy=keystone needs a login to validate tokens with; set auth.auth_url, auth.username and auth.password, or auth.cloud")
	case a.Strategy != "keystone" && a.hasLogin():
		return errors.New("settings auth.auth_url, auth.cloud and auth.username protect nothing without auth.strategy=keystone; set that, or unset them")
	}
	return a.checkLogin("auth")
}
