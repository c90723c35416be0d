// Package client holds the wire types of the introspection API, Muster's own routes
// included, and the client that the command line and the tests share.
//
// Each route is one method of Client, in the file that has its wire types.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// MaxPage is the most items in one page of any list.
const MaxPage = 1000

const (
	idleConnections = 8 // kept for a caller that sends several requests at once
	maxErrorBody    = 1 << 20
)

// Link is a reference in a reply.
type Link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

// SelfLink returns the links of an item that refers only to itself.
func SelfLink(href string) []Link {
	return []Link{{Href: href, Rel: "self"}}
}

// ErrInterrupted is returned when the context ends before the service has answered.
var ErrInterrupted = errors.New("interrupted; what has started goes on in the service")

// Doer sends a request, as *http.Client does.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// Options say where the service is and how to log in. Only URL is required.
type Options struct {
	// URL is the introspection API's. It may lack its scheme, and may end in /v1.
	URL string
	// User and Password are for HTTP basic authentication.
	User     string
	Password string
	// Token is a Keystone token.
	Token string
	// RootCAs are the authorities to trust. Nil means the system's.
	RootCAs *x509.CertPool
	// HTTP sends the requests, if it is set. RootCAs is then not used.
	HTTP Doer

	// UnreachableHint ends the error for a service that does not answer, to tell the user what to do.
	UnreachableHint string
	// UnauthorizedHint does the same for missing or wrong credentials.
	UnauthorizedHint string
}

// Client calls the introspection API. An error reply becomes an error with a fault.Kind.
type Client struct {
	base    *url.URL
	options Options
}

// New returns a client, without contacting the service. It fails only if the URL is malformed.
func New(options Options) (*Client, error) {
	address := options.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	address = strings.TrimSuffix(address, "/")
	address = strings.TrimSuffix(address, "/v1")
	base, err := url.Parse(address)
	if err != nil {
		// The parser's error quotes the URL, which may hold a password.
		return nil, errors.New("the service's address is not a URL")
	}
	if base.Host == "" {
		return nil, errors.New("the service's URL has no host")
	}
	if options.HTTP == nil {
		options.HTTP = newHTTPClient(options.RootCAs)
	}
	return &Client{base: base, options: options}, nil
}

func newHTTPClient(rootCAs *x509.CertPool) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = idleConnections
	if rootCAs != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: rootCAs, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{Transport: transport}
}

// URL returns the service's URL for messages, with any password hidden.
func (c *Client) URL() string {
	return c.base.Redacted()
}

// get decodes the reply to a GET.
func get[Reply any](ctx context.Context, c *Client, path string) (Reply, error) {
	return call[Reply](ctx, c, http.MethodGet, path, nil)
}

// post sends request as JSON, and decodes the reply.
func post[Reply any](ctx context.Context, c *Client, path string, request any) (Reply, error) {
	body, err := json.Marshal(request)
	if err != nil {
		var none Reply
		return none, err
	}
	return call[Reply](ctx, c, http.MethodPost, path, body)
}

// call sends body as it is, and decodes the reply.
func call[Reply any](ctx context.Context, c *Client, method, path string, body []byte) (Reply, error) {
	var reply Reply
	data, err := c.send(ctx, method, path, body)
	if err != nil {
		return reply, err
	}
	if err := jsondoc.Decode(data, &reply); err != nil {
		return reply, fmt.Errorf("%s does not answer as Muster's introspection API does: %w", c.URL(), err)
	}
	return reply, nil
}

// do sends a request that has no body, and ignores the body of the reply.
func (c *Client) do(ctx context.Context, method, path string) error {
	_, err := c.send(ctx, method, path, nil)
	return err
}

// send makes one request, and returns the body of a successful reply.
func (c *Client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// open is send for a reply that is read as it arrives. The caller must close it.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.options.User != "" {
		req.SetBasicAuth(c.options.User, c.options.Password)
	}
	if c.options.Token != "" {
		req.Header.Set("X-Auth-Token", c.options.Token)
	}
	reply, err := c.options.HTTP.Do(req)
	if err != nil {
		return nil, c.noReplyError(ctx, err)
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		defer reply.Body.Close()
		return nil, c.replyError(reply)
	}
	return reply.Body, nil
}

func (c *Client) noReplyError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err // Our message names the URL already.
	}
	err = fault.Unavailable.Errorf("cannot reach Muster at %s (%w)", c.URL(), err)
	return withHint(err, c.options.UnreachableHint)
}

// ErrorReply is the body of every failure.
type ErrorReply struct {
	Error ErrorDetail `json:"error"`
}

// ErrorDetail says what went wrong.
type ErrorDetail struct {
	Message string `json:"message"`
}

func (c *Client) replyError(reply *http.Response) error {
	var body ErrorReply
	err := json.NewDecoder(io.LimitReader(reply.Body, maxErrorBody)).Decode(&body)
	message := body.Error.Message
	isOurFormat := err == nil && message != ""
	if !isOurFormat {
		message = fmt.Sprintf("%s answered %s; is that Muster's introspection API?", c.URL(), reply.Status)
	}
	cause := errors.New(message)
	switch {
	case reply.StatusCode == http.StatusUnauthorized:
		return withHint(fault.Unauthorized.Wrap(cause), c.options.UnauthorizedHint)
	case reply.StatusCode == http.StatusNotFound:
		return fault.NotFound.Wrap(cause)
	case reply.StatusCode == http.StatusConflict:
		return fault.Conflict.Wrap(cause)
	case reply.StatusCode >= http.StatusBadGateway:
		return fault.Unavailable.Wrap(cause)
	default:
		return fault.Invalid.Wrap(cause)
	}
}

func withHint(err error, hint string) error {
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, hint)
}

// withQuery adds the parameters that are not empty to a path.
func withQuery(path string, parameters map[string]string) string {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
