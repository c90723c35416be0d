package redfish

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

const (
	rootPath = "/redfish/v1/"
	logIn    = "log in" // the action, in errors

	// maxIdleConnections is above the number of requests that a reading of the hardware makes at once.
	maxIdleConnections = 16
)

// logoutRetries is for a BMC that stalls while the power changes, which is just when we log out.
var logoutRetries = retry.Policy{FirstPause: 200 * time.Millisecond, LongestPause: time.Second, Limit: 2 * time.Second}

// serviceRoot is what we read of /redfish/v1.
type serviceRoot struct {
	Vendor         string
	Oem            map[string]struct{}
	Systems        link
	AccountService link
	Links          struct{ Sessions link }
}

// session implements protocol.Session.
type session struct {
	endpoint
	settings config.BMC
	client   *client

	service     serviceRoot
	sessionPath string   // of the BMC's session resource; empty with basic authentication
	roles       []string // of the account, if the login told them
	lastSystem  *system  // as it was last read; nil before that
}

func (e endpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	tlsConfig, err := e.tls.config()
	if err != nil {
		return nil, err
	}
	return e.connectOver(ctx, settings, &http.Transport{
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    settings.Timeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConnsPerHost:    maxIdleConnections,
		DisableCompression:     true,
	})
}

func (e endpoint) connectOver(ctx context.Context, settings config.BMC, over connections) (protocol.Session, error) {
	s := &session{
		endpoint: e,
		settings: settings,
		client: &client{
			connections: over,
			root:        e.root,
			timeout:     settings.Timeout,
			credentials: http.Header{},
			secrets:     []string{e.password},
		},
	}
	err := s.login(ctx)
	if err == nil && s.systemPath == "" {
		s.systemPath, err = s.chooseSystem(ctx)
	}
	if err != nil {
		protocol.Close(s, settings)
		return nil, err
	}
	return s, nil
}

func (s *session) login(ctx context.Context) error {
	if s.authType == "basic" {
		s.useBasicAuth()
	}
	_, err := s.client.get(ctx, rootPath, &s.service)
	if statusOf(err) == http.StatusUnauthorized && s.authType == "auto" {
		// The service root should be open to all, but some BMCs ask for credentials there.
		s.authType = "basic"
		return s.login(ctx)
	}
	if statusOf(err) == http.StatusNotFound {
		return protocol.Settings.Mark(fault.Invalid.Errorf(
			"there is no Redfish service at %s; check driver_info.redfish_address, and that Redfish is enabled on the BMC", s.root.Host))
	}
	if err != nil {
		return s.client.explain("read the Redfish service root", err)
	}
	if s.authType == "basic" || s.username == "" {
		return nil
	}
	return s.createSession(ctx)
}

var errNoSessions = errors.New("no sessions")

// createSession asks the BMC for a token. With the auth type auto, it falls back to basic authentication.
func (s *session) createSession(ctx context.Context) error {
	err := s.requestToken(ctx)
	refused, isRefusal := errors.AsType[*refusal](err)
	noSessions := errors.Is(err, errNoSessions)
	switch {
	case err == nil:
		return ctx.Err()
	case !isRefusal && !noSessions:
		return err
	case s.authType == "auto" && (noSessions || !refused.isAboutAccount()): // All sessions may be in use.
		s.useBasicAuth()
		return nil
	case noSessions:
		return protocol.Settings.Mark(fault.Invalid.Errorf(
			"the BMC at %s offers no sessions; set driver_info.redfish_auth_type to basic", s.root.Host))
	default:
		refused.page = "" // It could echo the password in a form that we would not mask.
		return s.client.explain(logIn, refused)
	}
}

// isAboutAccount reports whether a refused login would be refused with basic authentication too.
// That must not be tried, since wrong passwords lock accounts.
func (r *refusal) isAboutAccount() bool {
	return (r.status == http.StatusUnauthorized || r.status == http.StatusForbidden) && !r.says("SessionLimitExceeded")
}

func (s *session) requestToken(ctx context.Context) error {
	sessions := s.service.Links.Sessions.Path
	if sessions == "" {
		return errNoSessions
	}
	account, err := json.Marshal(struct{ UserName, Password string }{s.username, s.password})
	if err != nil {
		return err
	}
	// A login that was cancelled halfway would leave a session that we could not end.
	created, err := s.client.send(context.WithoutCancel(ctx), request{method: http.MethodPost, link: sessions, body: account})
	if err != nil {
		return err
	}
	s.sessionPath = sessionPathOf(created, sessions)
	token := created.header.Get("X-Auth-Token")
	if token == "" {
		return errNoSessions
	}
	s.roles = fieldsOf[struct{ Roles []string }](created.body).Roles
	s.client.hasSession = true
	s.client.credentials.Set("X-Auth-Token", token)
	s.client.secrets = append(s.client.secrets, token)
	return nil
}

// sessionPathOf returns the path of a new session, or "". It will be deleted, so it must look like a session's.
func sessionPathOf(created reply, sessions string) string {
	collection := strings.TrimRight(sessions, "/") + "/"
	for _, path := range []string{created.location(), fieldsOf[link](created.body).Path} {
		looksLikeSession := strings.HasPrefix(path, collection) || strings.Contains(strings.ToLower(path), "session")
		if looksLikeSession && !strings.HasPrefix(collection, path) {
			return path
		}
	}
	if id := fieldsOf[struct{ ID string }](created.body).ID; id != "" && !strings.ContainsAny(id, "/.") {
		return collection + id
	}
	return ""
}

func (s *session) useBasicAuth() {
	encoded := base64.StdEncoding.EncodeToString([]byte(s.username + ":" + s.password))
	s.client.credentials.Set("Authorization", "Basic "+encoded)
	s.client.secrets = append(s.client.secrets, encoded)
}

func (s *session) Logout(ctx context.Context) {
	defer s.client.connections.CloseIdleConnections()
	if s.sessionPath == "" {
		return
	}
	logout := func() error {
		_, err := s.client.send(ctx, request{method: http.MethodDelete, link: s.sessionPath})
		return err
	}
	isServerError := func(err error) bool { return statusOf(err) >= 500 }
	// The session expires by itself if this fails.
	_ = protocol.WhileBusy(ctx, s.settings, func() error {
		return s.client.explain("log out", logoutRetries.Do(ctx, logout, isServerError))
	})
}
