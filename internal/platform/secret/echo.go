package secret

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// MaskEchoes hides known secrets in a peer's text. It finds them as they are, in base64, escaped
// for a URL, JSON or HTML, and cut short. It compiles a pattern, so keep it for errors.
func MaskEchoes(text string, secrets ...string) string {
	var patterns []string
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		for _, form := range append(base64Forms(secret), secret) {
			patterns = append(patterns, echoPattern(form))
		}
	}
	if len(patterns) == 0 {
		return text
	}
	echo := regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
	echo.Longest()
	return echo.ReplaceAllLiteralString(text, Masked)
}

// base64Forms returns a secret in base64, and what it becomes inside longer text, at each of the three offsets.
func base64Forms(secret string) []string {
	const shortest = 6 // Anything shorter would match ordinary words.
	forms := []string{base64.StdEncoding.EncodeToString([]byte(secret))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		// The characters at either end also depend on the text around the secret.
		start := (offset*8 + 5) / 6
		end := (offset + len(secret)) * 8 / 6
		if end-start >= shortest {
			forms = append(forms, encoded[start:end])
		}
	}
	return forms
}

// echoPattern matches a secret, or a long enough beginning of it with the rest of that word.
func echoPattern(secret string) string {
	const (
		beginning = 12  // characters
		longest   = 128 // characters, to keep the pattern small
	)
	var characters []string
	for _, r := range fmt.Sprintf("%.*s", longest, secret) {
		characters = append(characters, characterPattern(r))
	}
	whole := strings.Join(characters, "")
	if len(characters) <= beginning {
		return whole
	}
	return whole + `\S*|` + strings.Join(characters[:beginning], "") + `\S*`
}

// anyEscape matches one character as a URL, JSON, Go or HTML escapes it.
const anyEscape = `(?:%(?:25)*[0-9a-f]{2}){1,4}|(?:\\+[ux][0-9a-f]{2,4}){1,4}|&#?\w+;`

func characterPattern(r rune) string {
	literal := regexp.QuoteMeta(string(r))
	switch {
	case r > unicode.MaxASCII: // It may come back in another encoding.
		literal = `[^[:ascii:]]{1,4}|\?`
	case unicode.IsLetter(r), unicode.IsDigit(r):
		return fmt.Sprintf("(?:%s|%%%x)", literal, r)
	case unicode.IsSpace(r):
		literal = `\s|\+|\\[nrt]`
	case r == '+', r == '/': // The base64 of URLs has other characters for these.
		literal += `|[-_]`
	}
	return `(?:\\*(?:` + literal + `)|` + anyEscape + `)`
}
