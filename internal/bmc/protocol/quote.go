package protocol

import (
	"fmt"
	"strings"
	"unicode"

	"muster/internal/platform/secret"
)

const (
	maxQuoted   = 200  // characters of a BMC's text that an error repeats
	maxSearched = 8192 // characters in which those are looked for, as a page may begin with much space
)

// Quote makes a BMC's text fit for an error: one short line of valid UTF-8, without the
// secrets, since some BMCs echo the request. Everything that a BMC sent must pass through it.
func Quote(text string, secrets ...string) string {
	text = strings.Map(dropUnprintable, fmt.Sprintf("%.*s", maxSearched, text))
	text = secret.MaskEchoes(text, secrets...)
	return fmt.Sprintf("%.*s", maxQuoted, strings.Join(strings.Fields(text), " "))
}

func dropUnprintable(r rune) rune {
	if unicode.IsPrint(r) || unicode.IsSpace(r) {
		return r
	}
	return -1
}

// QuoteError is Quote for a library's error, which may repeat what the BMC sent. errors.Is still finds the cause.
func QuoteError(err error, secrets ...string) error {
	return quotedError{text: Quote(err.Error(), secrets...), cause: err}
}

type quotedError struct {
	text  string
	cause error
}

func (e quotedError) Error() string { return e.text }
func (e quotedError) Unwrap() error { return e.cause }
