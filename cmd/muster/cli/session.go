package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

const defaultURL = "http://127.0.0.1:5050"

// client calls the introspection API.
type client struct {
	base *url.URL
	http *http.Client
}

// session is what a client command works with.
type session struct {
	client
	output
	ctx context.Context
}

// clientCommand gives cmd the -o flag and runs it with a session. Formats are those beyond table and json.
func clientCommand(cmd *cobra.Command, run func(s session, args []string) error, formats ...string) *cobra.Command {
	format := formatFlag(cmd, formats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset shell variable would make the path of one item the path of them all.
		if slices.Contains(args, "") {
			return errors.New("an argument is empty; usage: " + cmd.UseLine())
		}
		address, _ := cmd.Flags().GetString("url")
		c, err := newClient(cmp.Or(address, os.Getenv("MUSTER_URL"), defaultURL))
		if err != nil {
			return err
		}
		return run(session{c, output{cmd.OutOrStdout(), format.chosen}, cmd.Context()}, args)
	}
	return cmd
}

func newClient(address string) (client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/v1"))
	if err != nil || base.Host == "" {
		return client{}, errors.New("--url or MUSTER_URL is not a URL; write one such as " + defaultURL)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = requestsAtOnce
	if path := os.Getenv("MUSTER_CA_FILE"); path != "" {
		pem, err := os.ReadFile(path)
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(pem) {
			return client{}, fmt.Errorf("MUSTER_CA_FILE: %s is not a readable file of PEM certificates", path)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return client{base, &http.Client{Transport: transport}}, nil
}

// nodePath returns the path of a node's status, or of something below it.
func nodePath(ident string, below ...string) string {
	return strings.Join(append([]string{"/v1/introspection", url.PathEscape(ident)}, below...), "/")
}

// get decodes the reply to a GET.
func (s session) get(path string, into any) error { return s.call(http.MethodGet, path, nil, into) }

// call sends body, as it is if it is []byte and else as JSON, and decodes the reply.
// Either may be nil; into may be a *[]byte.
func (s session) call(method, path string, body, into any) error {
	reply, err := s.open(method, path, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	data, err := io.ReadAll(reply)
	if raw, ok := into.(*[]byte); ok {
		*raw = data
	} else if err == nil && into != nil {
		if err = jsondoc.Decode(data, into); err != nil {
			err = fmt.Errorf("%s does not answer as Muster's introspection API does: %w", s.base.Redacted(), err)
		}
	}
	return err
}

// open is call for a reply that is read as it arrives.
func (s session) open(method, path string, body any) (io.ReadCloser, error) {
	payload, isRaw := body.([]byte)
	if !isRaw && body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(s.ctx, method, s.base.String()+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if user := os.Getenv("MUSTER_USER"); user != "" {
		req.SetBasicAuth(user, os.Getenv("MUSTER_PASSWORD"))
	}
	if token := os.Getenv("MUSTER_TOKEN"); token != "" {
		req.Header.Set("X-Auth-Token", token)
	}
	reply, err := s.http.Do(req)
	if err != nil {
		if s.ctx.Err() != nil {
			return nil, errors.New("interrupted; what has started goes on in the service")
		}
		return nil, fault.Unavailable.Errorf("cannot reach Muster at %s (%w); start it, or give its address with --url or MUSTER_URL", s.base.Redacted(), errors.Unwrap(err))
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		defer reply.Body.Close()
		return nil, s.refusal(reply)
	}
	return reply.Body, nil
}

func (s session) refusal(reply *http.Response) error {
	var body struct{ Error struct{ Message string } }
	if json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&body) != nil || body.Error.Message == "" {
		body.Error.Message = fmt.Sprintf("%s answered %s; is that Muster's introspection API?", s.base.Redacted(), reply.Status)
	}
	switch message := body.Error.Message; {
	case reply.StatusCode == http.StatusUnauthorized:
		return fault.Unauthorized.Errorf("%s; set MUSTER_USER and MUSTER_PASSWORD, or MUSTER_TOKEN", message)
	case reply.StatusCode == http.StatusNotFound:
		return fault.NotFound.Errorf("%s", message)
	case reply.StatusCode == http.StatusConflict:
		return fault.Conflict.Errorf("%s", message)
	case reply.StatusCode >= http.StatusBadGateway:
		return fault.Unavailable.Errorf("%s", message)
	default:
		return fault.Invalid.Errorf("%s", message)
	}
}
