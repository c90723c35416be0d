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
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/node/audit"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
)

const (
	maxValidations  = 8 // calls to Keystone at one time; limited because anyone can send a token
	maxCachedTokens = 10_000
)

// Keystone has Keystone validate each caller's X-Auth-Token.
type Keystone struct {
	settings   config.Auth
	identity   *gophercloud.ServiceClient
	log        *slog.Logger
	validating *semaphore.Weighted

	mu     sync.Mutex
	grants map[tokenHash]grant
}

// tokenHash is the key of the cache, so that the cache holds no usable token.
type tokenHash = [sha256.Size]byte

// grant is what a valid token allows, and until when we rely on that.
type grant struct {
	caller Caller
	until  time.Time
}

// NewKeystone connects to nothing: Keystone may be down when we start.
func NewKeystone(settings config.Auth, log *slog.Logger) (*Keystone, error) {
	identity, err := openstack.NewClient(openstack.Service{Section: "auth", Version: "v3"}, settings.OpenStack)
	if err != nil {
		return nil, err
	}
	return &Keystone{
		settings:   settings,
		identity:   identity,
		log:        log,
		validating: semaphore.NewWeighted(maxValidations),
		grants:     map[tokenHash]grant{},
	}, nil
}

// A browser cannot send X-Auth-Token, so the console keeps the token in a cookie, which counts only for its pages.
const (
	TokenCookie     = "muster_token"
	TokenCookiePath = "/ui"
)

var errToken = fault.Unauthorized.Errorf("a valid Keystone token is required in X-Auth-Token")

// Authenticate implements Strategy. A token that cannot be checked is fault.Unavailable,
// since a 401 would make the caller throw a good token away.
func (k *Keystone) Authenticate(r *http.Request) (Caller, error) {
	token := r.Header.Get("X-Auth-Token")
	if cookie, err := r.Cookie(TokenCookie); token == "" && err == nil && strings.HasPrefix(r.URL.Path+"/", TokenCookiePath+"/") {
		token = cookie.Value
	}
	if token == "" {
		return Caller{}, errToken
	}
	key := sha256.Sum256([]byte(token))
	if caller, ok := k.cachedCaller(key); ok {
		return caller, nil
	}
	if err := k.validating.Acquire(r.Context(), 1); err != nil {
		return Caller{}, fault.Unavailable.Wrap(err)
	}
	defer k.validating.Release(1)
	// Another request may have validated the token while this one waited.
	if caller, ok := k.cachedCaller(key); ok {
		return caller, nil
	}
	granted, err := k.validate(r.Context(), token)
	if err != nil {
		return Caller{}, err
	}
	k.cache(key, granted)
	return granted.caller, nil
}

// tokenDetails is what Keystone says of a valid token.
type tokenDetails struct {
	ExpiresAt time.Time `json:"expires_at"`
	User      struct{ ID, Name string }
	Project   struct{ ID, Name string }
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
	return grant{caller: Caller{Actor: reply.Token.actor(), Role: k.roleOf(reply.Token)}, until: time.Now().Add(trusted)}, nil
}

// rejectsToken reports whether err says that the caller's token is bad,
// as opposed to a problem with Muster's own login or with a proxy.
func rejectsToken(err error) bool {
	reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return false
	}
	switch reply.Actual {
	case http.StatusNotFound:
		return openstack.Message(reply.Body) != "" // A 404 without Keystone's message is a proxy's.
	case http.StatusBadRequest, http.StatusRequestHeaderFieldsTooLarge:
		return true
	default:
		return false
	}
}

func (k *Keystone) roleOf(token tokenDetails) Role {
	if token.hasAnyRole(k.settings.AdminRoles) {
		return Admin
	}
	// The others need system scope, because every member of a project has the reader role in it.
	if token.System.All && token.hasAnyRole(k.settings.ViewerRoles) {
		return Viewer
	}
	if token.System.All && token.hasAnyRole(k.settings.ReaderRoles) {
		return Reader
	}
	return Anyone
}

func (t tokenDetails) actor() audit.Actor {
	return audit.Actor{User: t.User.Name, Auth: "keystone", UserID: t.User.ID, Project: t.Project.Name, ProjectID: t.Project.ID}
}

func (t tokenDetails) hasAnyRole(names []string) bool {
	for _, role := range t.Roles {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, role.Name) }) {
			return true
		}
	}
	return false
}

func (k *Keystone) cachedCaller(key [sha256.Size]byte) (Caller, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	granted := k.grants[key]
	return granted.caller, time.Now().Before(granted.until)
}

// cache keeps a grant. If the cache is full even without its expired entries, the grant is not kept.
func (k *Keystone) cache(key [sha256.Size]byte, granted grant) {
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
