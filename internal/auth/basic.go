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
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/watched"
)

// Basic checks HTTP basic credentials against an htpasswd file.
type Basic struct {
	users   *watched.Value[*htpasswd]
	readers []string
	salt    []byte              // the key of the hashes in htpasswd.verified
	hashing *semaphore.Weighted // one bcrypt at a time, so that guessing cannot take every core
}

// htpasswd is one reading of the file.
type htpasswd struct {
	hashes    map[string][]byte
	dummyHash []byte   // checked for an unknown user, so that the reply's timing does not reveal who exists
	verified  sync.Map // user → keyed hash of the password that bcrypt accepted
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
	return &Basic{
		users:   users,
		readers: settings.Readers,
		salt:    []byte(rand.Text()),
		hashing: semaphore.NewWeighted(1),
	}, nil
}

func readHtpasswd(path string) (*htpasswd, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("setting auth.htpasswd_file: %w", err)
	}
	file := &htpasswd{hashes: map[string][]byte{}}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		user, hash, _ := strings.Cut(line, ":")
		if _, err := bcrypt.Cost([]byte(hash)); err != nil {
			return nil, fmt.Errorf("%s: line %d is not USER:BCRYPT-HASH; write it with htpasswd -B", path, i+1)
		}
		file.hashes[user] = []byte(hash)
		file.dummyHash = []byte(hash)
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

// check verifies a password. bcrypt is slow by design and clients poll, so a password
// that it has accepted is afterwards recognised by a fast keyed hash.
func (b *Basic) check(ctx context.Context, user, password string) error {
	file := b.users.Get()
	mac := hmac.New(sha256.New, b.salt)
	mac.Write([]byte(password))
	digest := mac.Sum(nil)
	isVerified := func() bool {
		known, ok := file.verified.Load(user)
		return ok && hmac.Equal(known.([]byte), digest)
	}
	if isVerified() {
		return nil
	}
	if err := b.hashing.Acquire(ctx, 1); err != nil {
		return fault.Unavailable.Wrap(err)
	}
	defer b.hashing.Release(1)
	// Another request may have verified the password while this one waited.
	if isVerified() {
		return nil
	}
	hash, known := file.hashes[user]
	if !known {
		hash = file.dummyHash
	}
	matches := bcrypt.CompareHashAndPassword(hash, []byte(password)) == nil
	if !known || !matches {
		return errCredentials
	}
	file.verified.Store(user, digest)
	return nil
}

// Challenge implements Strategy.
func (*Basic) Challenge() string { return `Basic realm="Baremetal API"` }
