package secret_test

import (
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

func TestMaskText(t *testing.T) {
	for text, want := range map[string]string{
		"quiet rootpwd=$6$x$y nofb":           "quiet rootpwd=****** nofb",
		`--password="a b" ok`:                 "--password=****** ok",
		"ipa-agent-token=abc PASSWD='x y'":    "ipa-agent-token=****** PASSWD=******",
		"postgres://muster:p@ss@db/muster":    "postgres://muster:******@db/muster",
		"https://bmc:443/a@b console=ttyS0":   "https://bmc:443/a@b console=ttyS0",
		"\u212a\u212a\u212a secret_key=x y=z": "\u212a\u212a\u212a secret_key=****** y=z",
	} {
		if got := secret.MaskText(text); got != want {
			t.Errorf("MaskText(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMaskReachesEveryDepthAndCopies(t *testing.T) {
	original := jsondoc.Object{"IPMI_Password": 1, "secrets": jsondoc.Object{"user": "u", "token": []any{"t"}}, "list": []any{"password=p"}}
	want := jsondoc.Object{"IPMI_Password": secret.Masked, "secrets": jsondoc.Object{"user": "u", "token": secret.Masked}, "list": []any{"password=******"}}
	if got := secret.Mask(original); !jsondoc.Equal(got, want) || original["IPMI_Password"] != 1 {
		t.Errorf("got %v, and the original is %v", got, original)
	}
}

func TestKeyring(t *testing.T) {
	for _, text := range []string{"", "# none\n", "c2hvcnQ=\n", secret.NewKey() + "\nnot base64"} {
		if _, err := secret.ParseKeyring(text); err == nil {
			t.Errorf("%q was accepted as a key file", text)
		}
	}
	ring, err := secret.ParseKeyring("\ufeff# current\r\n" + secret.NewKey() + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	sealed := ring.Seal([]byte("planted"))
	if plain, err := ring.Open(sealed); err != nil || string(plain) != "planted" || sealed == ring.Seal(plain) {
		t.Errorf("opened %q, %v; each sealing must differ", plain, err)
	}
	if _, err := ring.Open(ring.Prefix() + strings.Repeat("A", 48)); err == nil {
		t.Error("a forged value was opened")
	}
}
