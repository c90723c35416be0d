package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/watched"
)

// Basic checks HTTP basic credentials against an htpasswd file.
type Basic struct {
	users   *watched.Value[*htpasswd]
	readers []string
	salt    []byte
	hashing chan struct{} // one bcrypt at a time, so that guessing cannot take every core
}

// htpasswd is one reading of the file.
type htpasswd struct {
	hashes map[string][]byte
	decoy  []byte   // checked for an unknown user, who then takes as long as a known one
	proven sync.Map // user → keyed hash of the password that bcrypt accepted
}

// NewBasic reads auth.htpasswd_file.
func NewBasic(settings config.Auth, log *slog.Logger) (*Basic, error) {
	path := settings.HtpasswdFile
	users, err := watched.New(log, func() (*htpasswd, error) { return readHtpasswd(path) }, path)
	if err != nil {
		return nil, err
	}
	// A misspelt reader would be an admin.
	for _, reader := range settings.Readers {
		if users.Get().hashes[reader] == nil {
			return nil, fmt.Errorf("setting auth.readers: %s has no user %q", path, reader)
		}
	}
	return &Basic{users: users, readers: settings.Readers, salt: []byte(rand.Text()), hashing: make(chan struct{}, 1)}, nil
}

func readHtpasswd(path string) (*htpasswd, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("setting auth.htpasswd_file: %w", err)
	}
	file := &htpasswd{hashes: map[string][]byte{}}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		user, hash, _ := strings.Cut(line, ":")
		if _, err := bcrypt.Cost([]byte(hash)); err != nil {
			return nil, fmt.Errorf("%s: line %d is not USER:BCRYPT-HASH; write it with htpasswd -B", path, i+1)
		}
		file.hashes[user], file.decoy = []byte(hash), []byte(hash)
	}
	return file, nil
}

var errCredentials = fault.Unauthorized.Errorf("a valid user name and password are required")

// Authenticate implements Strategy.
func (b *Basic) Authenticate(r *http.Request) (Role, error) {
	user, password, ok := r.BasicAuth()
	if !ok {
		return 0, errCredentials
	}
	if err := b.check(r.Context(), user, password); err != nil {
		return 0, err
	}
	if slices.Contains(b.readers, user) {
		return Reader, nil
	}
	return Admin, nil
}

// check pays for bcrypt once per user, and not on each poll.
func (b *Basic) check(ctx context.Context, user, password string) error {
	file := b.users.Get()
	mac := hmac.New(sha256.New, b.salt)
	mac.Write([]byte(password))
	proof := mac.Sum(nil)
	isProven := func() bool {
		known, ok := file.proven.Load(user)
		return ok && hmac.Equal(known.([]byte), proof)
	}
	if isProven() {
		return nil
	}
	select {
	case b.hashing <- struct{}{}:
		defer func() { <-b.hashing }()
	case <-ctx.Done():
		return fault.Unavailable.Wrap(ctx.Err())
	}
	if isProven() { // by the request ahead of us
		return nil
	}
	hash, known := file.hashes[user]
	if !known {
		hash = file.decoy
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(password)) != nil || !known {
		return errCredentials
	}
	file.proven.Store(user, proof)
	return nil
}

// Challenge implements Strategy.
func (*Basic) Challenge() string { return `Basic realm="Baremetal API"` }
