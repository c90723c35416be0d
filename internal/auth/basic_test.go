package auth

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"muster/internal/config"
)

func entry(t *testing.T, user, password string) string {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return user + ":" + string(hash) + "\r\n"
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func roleOf(ctx context.Context, b *Basic, user, password string) Role {
	req := httptest.NewRequestWithContext(ctx, "GET", "/", nil)
	req.SetBasicAuth(user, password)
	caller, _ := b.Authenticate(req)
	return caller.Role
}

func TestBasic(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "htpasswd")
	write(t, path, "# users\n"+entry(t, "root", "a")+entry(t, "viewer", "b"))
	b, err := NewBasic(config.Auth{HtpasswdFile: path, Readers: []string{"viewer"}}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		user, password string
		want           Role
	}{{"root", "a", Admin}, {"viewer", "b", Reader}, {"root", "b", 0}, {"root", "", 0}, {"nobody", "b", 0}} {
		if got := roleOf(ctx, b, c.user, c.password); got != c.want {
			t.Errorf("%s with %q has role %d, want %d", c.user, c.password, got, c.want)
		}
	}

	// With bcrypt taken and no time to wait for it, only what has been proven gets in.
	if err := b.hashing.Acquire(ctx, 1); err != nil {
		t.Fatal(err)
	}
	expired, cancel := context.WithCancel(ctx)
	cancel()
	if roleOf(expired, b, "root", "a") != Admin {
		t.Error("a second request paid for bcrypt again")
	}
	b.hashing.Release(1)

	write(t, path, entry(t, "root", "changed"))
	for giveUp := time.Now().Add(time.Minute); roleOf(ctx, b, "root", "a") != 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("the old password still works")
		}
	}
	if roleOf(ctx, b, "root", "changed") != Admin {
		t.Error("the new password does not work")
	}
}

func TestBasicRefusesAFileItCannotTrust(t *testing.T) {
	for want, text := range map[string]string{"line 2": entry(t, "viewer", "a") + "old:$apr1$salt$hash", `no user "viewer"`: entry(t, "veiwer", "a")} {
		path := filepath.Join(t.TempDir(), "htpasswd")
		write(t, path, text)
		if _, err := NewBasic(config.Auth{HtpasswdFile: path, Readers: []string{"viewer"}}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
