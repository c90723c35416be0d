package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/platform/watched"
)

// Basic checks HTTP basic credentials against an htpasswd file.
type Basic struct {
	users   *watched.Value[*htpasswd]
	roles   map[string]Role     // of the users who are not admins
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
	roles := map[string]Role{}
	for _, list := range []struct {
		key   string
		users []string
		role  Role
	}{{"auth.readers", settings.Readers, Reader}, {"auth.viewers", settings.Viewers, Viewer}} {
		for _, user := range list.users {
			// A misspelt user would be an admin.
			if users.Get().hashes[user] == nil {
				return nil, fmt.Errorf("setting %s: %s has no user %q", list.key, path, user)
			}
			roles[user] = list.role
		}
	}
	return &Basic{
		users:   users,
		roles:   roles,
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
func (b *Basic) Authenticate(r *http.Request) (Caller, error) {
	user, password, ok := r.BasicAuth()
	if !ok {
		return Caller{}, errCredentials
	}
	if err := b.check(r.Context(), user, password); err != nil {
		return Caller{}, err
	}
	return Caller{Actor: audit.Actor{User: user, Auth: "basic"}, Role: cmp.Or(b.roles[user], Admin)}, nil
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
