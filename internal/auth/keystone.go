package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"muster/internal/config"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
)

const (
	maxValidations  = 8 // in flight, as anyone can send a token
	maxCachedTokens = 10_000
)

// Keystone has Keystone validate each caller's X-Auth-Token.
type Keystone struct {
	settings   config.Auth
	identity   *gophercloud.ServiceClient
	log        *slog.Logger
	validating chan struct{}

	mu     sync.Mutex
	grants map[[sha256.Size]byte]grant // by the token's hash
}

// grant is what a valid token allows, and until when we rely on that.
type grant struct {
	role  Role
	until time.Time
}

// NewKeystone connects to nothing: Keystone may be down when we start.
func NewKeystone(settings config.Auth, log *slog.Logger) (*Keystone, error) {
	identity, err := openstack.NewClient(openstack.Service{Section: "auth", Version: "v3"}, settings.OpenStack)
	return &Keystone{
		settings: settings, identity: identity, log: log,
		validating: make(chan struct{}, maxValidations), grants: map[[sha256.Size]byte]grant{},
	}, err
}

var errToken = fault.Unauthorized.Errorf("a valid Keystone token is required in X-Auth-Token")

// Authenticate implements Strategy. A token that cannot be checked is fault.Unavailable,
// since a 401 would make the caller throw a good token away.
func (k *Keystone) Authenticate(r *http.Request) (Role, error) {
	token := r.Header.Get("X-Auth-Token")
	if token == "" {
		return 0, errToken
	}
	key := sha256.Sum256([]byte(token))
	if role, ok := k.recall(key); ok {
		return role, nil
	}
	select {
	case k.validating <- struct{}{}:
		defer func() { <-k.validating }()
	case <-r.Context().Done():
		return 0, fault.Unavailable.Wrap(r.Context().Err())
	}
	if role, ok := k.recall(key); ok { // validated for a request ahead of us
		return role, nil
	}
	granted, err := k.validate(r.Context(), token)
	if err == nil {
		k.remember(key, granted)
	}
	return granted.role, err
}

// tokenDetails is what Keystone says of a valid token.
type tokenDetails struct {
	ExpiresAt time.Time `json:"expires_at"`
	System    struct{ All bool }
	Roles     []struct{ Name string }
}

func (k *Keystone) validate(ctx context.Context, token string) (grant, error) {
	var reply struct{ Token tokenDetails }
	//nolint:bodyclose // gophercloud closes a body that it decodes
	_, err := k.identity.Get(ctx, k.identity.ServiceURL("auth", "tokens")+"?nocatalog", &reply, &gophercloud.RequestOpts{
		MoreHeaders: map[string]string{"X-Subject-Token": token},
	})
	if rejectsToken(err) {
		return grant{}, errToken
	}
	if err == nil && reply.Token.ExpiresAt.IsZero() {
		err = errors.New("the reply describes no token")
	}
	if err != nil {
		// The caller is still anonymous, so the cause is for the log alone.
		k.log.Warn("cannot validate a token", "error", openstack.Explain("Keystone", err))
		return grant{}, fault.Unavailable.Errorf("Keystone cannot validate the token now; try again later")
	}
	trusted := min(k.settings.TokenCacheTime, time.Until(reply.Token.ExpiresAt))
	return grant{k.roleOf(reply.Token), time.Now().Add(trusted)}, nil
}

// rejectsToken tells Keystone's verdict on the caller's token from trouble with ours, or with a proxy.
func rejectsToken(err error) bool {
	reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	return ok && (reply.Actual == http.StatusNotFound && openstack.Message(reply.Body) != "" ||
		reply.Actual == http.StatusBadRequest || reply.Actual == http.StatusRequestHeaderFieldsTooLarge)
}

func (k *Keystone) roleOf(token tokenDetails) Role {
	hasAny := func(names []string) bool {
		return slices.ContainsFunc(token.Roles, func(role struct{ Name string }) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, role.Name) })
		})
	}
	switch {
	case hasAny(k.settings.AdminRoles):
		return Admin
	case token.System.All && hasAny(k.settings.ReaderRoles): // every member of any project is its reader
		return Reader
	}
	return Anyone
}

func (k *Keystone) recall(key [sha256.Size]byte) (Role, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	granted := k.grants[key]
	return granted.role, time.Now().Before(granted.until)
}

func (k *Keystone) remember(key [sha256.Size]byte, granted grant) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.grants) >= maxCachedTokens {
		maps.DeleteFunc(k.grants, func(_ [sha256.Size]byte, g grant) bool { return time.Now().After(g.until) })
	}
	if len(k.grants) < maxCachedTokens {
		k.grants[key] = granted
	}
}

// Challenge implements Strategy.
func (k *Keystone) Challenge() string {
	return fmt.Sprintf("Keystone uri=%q", strings.TrimSuffix(k.identity.Endpoint, "/"))
}
