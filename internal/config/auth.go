package config

import "errors"

// Auth says who may call the APIs.
type Auth struct {
	Strategy             string   `key:"strategy" default:"none" oneof:"none,basic" help:"How callers are authenticated."`
	AllowUnauthenticated bool     `key:"allow_unauthenticated" default:"false" help:"Allow listening beyond loopback with the strategy none."`
	HtpasswdFile         string   `key:"htpasswd_file" help:"For basic: users and their bcrypt hashes, as htpasswd -B writes them. It is read again when it changes."`
	Readers              []string `key:"readers" help:"For basic: the users who may only read. All others are admins."`
}

func (a Auth) check(*Config) error {
	if a.Strategy == "basic" && a.HtpasswdFile == "" {
		return errors.New("auth.strategy=basic needs auth.htpasswd_file; make one with htpasswd -B -c FILE USER")
	}
	return nil
}
