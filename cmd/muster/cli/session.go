package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
	"muster/internal/run"
)

const (
	defaultURL = "http://127.0.0.1:5050"
	pollPeriod = 500 * time.Millisecond
	// maxOutage is how long a waiting command tolerates a service that does not answer, as during a restart.
	maxOutage = 2 * time.Minute
)

// session is what a client command works with: the service, and a place to print.
type session struct {
	output
	ctx context.Context
	api *client.Client
	cmd *cobra.Command
	// source is the value of --source, for a command that has it.
	source run.Source
}

// clientCommand gives cmd the -o flag and runs it with a session. Formats are those beyond table and json.
func clientCommand(cmd *cobra.Command, action func(s session, args []string) error, formats ...string) *cobra.Command {
	format := formatFlag(cmd, formats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset shell variable would turn the path of one item into the path of the whole list.
		if slices.Contains(args, "") {
			return errors.New("an argument is empty; usage: " + cmd.UseLine())
		}
		urlFlag, _ := cmd.Flags().GetString("url") // The root command defines it.
		service, err := newClient(cmp.Or(urlFlag, os.Getenv("MUSTER_URL"), defaultURL))
		if err != nil {
			return err
		}
		s := session{
			output: output{out: cmd.OutOrStdout(), format: format.chosen},
			ctx:    cmd.Context(),
			api:    service,
			cmd:    cmd,
			source: sourceOf(cmd),
		}
		return action(s, args)
	}
	return cmd
}

// note prints a line on standard error, so that it spoils no JSON or CSV.
func (s session) note(format string, args ...any) {
	output{out: s.cmd.ErrOrStderr()}.line(format, args...)
}

// newClient makes a client with the user's credentials, and the authorities that the environment names.
func newClient(address string) (*client.Client, error) {
	rootCAs, err := readCAFile(os.Getenv("MUSTER_CA_FILE"))
	if err != nil {
		return nil, err
	}
	login, err := findLogin(address)
	if err != nil {
		return nil, err
	}
	service, err := client.New(client.Options{
		URL:              address,
		User:             login.User,
		Password:         login.Password,
		Token:            os.Getenv("MUSTER_TOKEN"),
		RootCAs:          rootCAs,
		UnreachableHint:  "start it, or give its address with --url or MUSTER_URL",
		UnauthorizedHint: "set MUSTER_USER and MUSTER_PASSWORD, or MUSTER_TOKEN",
	})
	if err != nil {
		return nil, errors.New("--url or MUSTER_URL is not a URL; write one such as " + defaultURL)
	}
	return service, nil
}

// readCAFile returns nil, which means the system's authorities, if the path is empty.
func readCAFile(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	unusable := fmt.Errorf("MUSTER_CA_FILE: %s is not a readable file of PEM certificates", path)
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, unusable
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, unusable
	}
	return pool, nil
}

// waitUntil polls until check reports true or fails. It retries while the service is unavailable, for up to maxOutage.
func (s session) waitUntil(check func() (done bool, err error)) error {
	duringOutage := retry.Policy{FirstPause: pollPeriod, LongestPause: pollPeriod, Limit: maxOutage}
	checkWithRetry := func() (bool, error) {
		var done bool
		attempt := func() (err error) {
			done, err = check()
			return err
		}
		err := duringOutage.Do(s.ctx, attempt, isUnavailable)
		return done, err
	}
	done, err := retry.Every(pollPeriod).Poll(s.ctx, checkWithRetry)
	if done {
		return nil
	}
	if s.ctx.Err() != nil {
		return client.ErrInterrupted
	}
	return err
}

func isUnavailable(err error) bool {
	return errors.Is(err, fault.Unavailable)
}
