package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// passwordSource is where a command gets a BMC's password from. It is never the command line, which other users can see.
type passwordSource struct {
	stdin bool
	file  string
	ask   bool
}

func passwordFlags(cmd *cobra.Command, what string) *passwordSource {
	source := &passwordSource{}
	flags := cmd.Flags()
	flags.BoolVar(&source.stdin, "password-stdin", false, "read "+what+" from standard input")
	flags.StringVar(&source.file, "password-file", "", "read "+what+" from a `FILE`")
	flags.BoolVar(&source.ask, "ask-password", false, "ask for "+what+", without showing it")
	cmd.MarkFlagsMutuallyExclusive("password-stdin", "password-file", "ask-password")
	return source
}

// read returns the password, or "" if none was asked for. Call it before anything else reads standard input.
func (p passwordSource) read(s session, args []string) (string, error) {
	onStdin := p.stdin || p.file == fromStdin || p.file == "/dev/stdin"
	switch {
	case onStdin && slices.Contains(args, fromStdin):
		return "", errors.New("standard input cannot hold both the nodes and the password; use --password-file FILE or --ask-password")
	case p.ask, onStdin && term.IsTerminal(int(os.Stdin.Fd())):
		return askPassword()
	case onStdin:
		return readPassword(s.cmd.InOrStdin())
	case !s.cmd.Flags().Changed("password-file"):
		return "", nil
	}
	file, err := os.Open(p.file)
	if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	defer file.Close()
	return readPassword(file)
}

var errEmptyPassword = errors.New("the password is empty")

// readPassword takes one line. Its spaces are part of the password.
func readPassword(in io.Reader) (string, error) {
	const limit = 1024
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), limit+1))
	password := strings.TrimRight(string(text), "\r\n")
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read the password: %w", err)
	case password == "":
		return "", errEmptyPassword
	case len(text) > limit:
		return "", fmt.Errorf("the password is longer than the limit of %d bytes", limit)
	case strings.ContainsAny(password, "\r\n"):
		return "", errors.New("the password has several lines; give it alone, on one")
	case !utf8.ValidString(password) || strings.ContainsRune(password, 0):
		return "", errors.New("the password is not UTF-8 text")
	}
	return password, nil
}

// askPassword asks twice, as a mistyped password would be written to every node.
func askPassword() (string, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("there is no terminal to ask for the password on; use --password-file FILE or --password-stdin")
	}
	defer terminal.Close()
	first, err := readHidden(terminal, "BMC password: ")
	if err != nil {
		return "", err
	}
	second, err := readHidden(terminal, "The same again: ")
	if err != nil {
		return "", err
	}
	if first != second {
		return "", errors.New("the two passwords differ, so nothing was done")
	}
	return readPassword(strings.NewReader(first))
}

func readHidden(terminal *os.File, prompt string) (string, error) {
	// In raw mode Ctrl-C is a key that ends the reading, so the terminal always gets its echo back.
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }()
	line, err := term.NewTerminal(terminal, "").ReadPassword(prompt)
	if err != nil {
		fmt.Fprint(terminal, "\r\n")
		return "", errors.New("no password was given, so nothing was done")
	}
	return line, nil
}
