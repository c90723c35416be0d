package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Login is the password that a running muster dev leaves for the commands of the user who started it.
type Login struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// loginPath names a file for each URL, so that a password goes only to the service that made it.
func loginPath(address string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/v1")
	return filepath.Join(dir, "muster", "logins", url.QueryEscape(address)+".json"), nil
}

// SaveLogin keeps a login for a URL, where only this user can read it.
func SaveLogin(address string, login Login) (remove func(), err error) {
	path, err := loginPath(address)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// A temporary file has mode 0600, whatever that of the file which it replaces.
	file, err := os.CreateTemp(filepath.Dir(path), ".new")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(login), file.Close()); err != nil {
		return nil, err
	}
	return func() { os.Remove(path) }, os.Rename(file.Name(), path)
}

// findLogin returns the credentials in the environment, or else those that were saved for the URL, or none.
func findLogin(address string) (Login, error) {
	given := Login{User: os.Getenv("MUSTER_USER"), Password: os.Getenv("MUSTER_PASSWORD")}
	if given != (Login{}) || os.Getenv("MUSTER_TOKEN") != "" {
		return given, nil
	}
	path, err := loginPath(address)
	if err != nil {
		return Login{}, nil //nolint:nilerr // A user without a home directory has saved nothing.
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Login{}, nil //nolint:nilerr // If the service wants a password, its refusal says how to give one.
	}
	var saved Login
	if err := json.Unmarshal(text, &saved); err != nil {
		return Login{}, fmt.Errorf("the saved login %s is damaged; delete it, and start muster dev again", path)
	}
	return saved, nil
}
