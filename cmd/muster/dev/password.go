package dev

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"muster/cmd/muster/cli"
	"muster/internal/config"
)

const adminUser = "admin"

func htpasswdPath(dir string) string { return filepath.Join(dir, "admin.htpasswd") }

func passwordPath(dir string) string { return filepath.Join(dir, "admin-password") }

// adminOf returns the data directory's login, which it makes on the first start, and writes its hash
// for the APIs. It returns the zero value if the operator has chosen how callers are authenticated.
func adminOf(auth config.Auth, dir string) (cli.Login, error) {
	if auth.Strategy != "basic" || auth.HtpasswdFile != htpasswdPath(dir) {
		return cli.Login{}, nil
	}
	path := passwordPath(dir)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text() + "\n")
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		return cli.Login{}, err
	}
	password := strings.TrimSpace(string(text))
	if password == "" {
		return cli.Login{}, fmt.Errorf("%s is empty; delete it, and a new password is made", path)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return cli.Login{}, fmt.Errorf("%s: %w", path, err)
	}
	err = os.WriteFile(htpasswdPath(dir), fmt.Appendf(nil, "%s:%s\n", adminUser, hash), 0o600)
	return cli.Login{User: adminUser, Password: password}, err
}

// shareLogin lets this user's commands log in. The login is removed at the end, so that whoever opens the port next does not get it.
func shareLogin(admin cli.Login, url, dir string) (advice string, remove func()) {
	if admin == (cli.Login{}) {
		return "", func() {}
	}
	advice = fmt.Sprintf("The password of the user %s is in %s.", admin.User, passwordPath(dir))
	remove, err := cli.SaveLogin(url, admin)
	if err != nil {
		return fmt.Sprintf("%s Set MUSTER_USER and MUSTER_PASSWORD, as it could not be saved for muster's commands: %v\n", advice, err), func() {}
	}
	return advice + " Commands that you run as this user, on this host, find it by themselves.\n", remove
}
