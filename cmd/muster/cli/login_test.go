package cli

import (
	"os"
	"testing"
)

func TestASavedLoginGoesOnlyToItsOwnURL(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, variable := range []string{"XDG_CONFIG_HOME", "MUSTER_USER", "MUSTER_PASSWORD", "MUSTER_TOKEN"} {
		t.Setenv(variable, "")
	}
	saved := Login{User: "admin", Password: "saved"}
	remove, err := SaveLogin(defaultURL, saved)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(address string, want Login) {
		t.Helper()
		if got, err := findLogin(address); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", address, got, err)
		}
	}
	for _, same := range []string{defaultURL, defaultURL + "/v1/", "127.0.0.1:5050"} {
		expect(same, saved)
	}
	for _, other := range []string{"http://127.0.0.1:50500", "http://192.0.2.1:5050", defaultURL + "@192.0.2.1", defaultURL + "/other"} {
		expect(other, Login{})
	}
	path, _ := loginPath(defaultURL)
	if stat, err := os.Stat(path); err != nil || stat.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", stat, err)
	}

	t.Setenv("MUSTER_USER", "viewer")
	expect(defaultURL, Login{User: "viewer"})
	t.Setenv("MUSTER_USER", "")
	remove()
	expect(defaultURL, Login{})
}
