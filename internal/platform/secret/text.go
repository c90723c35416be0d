package secret

import "strings"

// Anyone can send 16 MiB of text, which regular expressions take seconds to search.
// These functions look at each byte a bounded number of times.

const wordEnds = " \t\n\f\r\""

var assignedWords = []string{"password", "passwd", "pwd", "rootpw", "passphrase", "secret", "token"}

// MaskText hides password=... assignments and the passwords of URLs.
func MaskText(text string) string {
	text = maskAfter("=", assignedSecret, text)
	return maskAfter("://", urlPassword, text)
}

// maskAfter calls find with the text before and after each separator. find returns
// the range of after that is secret, or an empty range, and maskAfter hides that range.
func maskAfter(separator string, find func(before, after string) (start, end int), text string) string {
	var masked strings.Builder // all that precedes text
	searched := 0              // how much of text has been searched
	for {
		i := strings.Index(text[searched:], separator)
		if i < 0 {
			break
		}
		before := text[:searched+i]
		searched += i + len(separator)
		after := text[searched:]
		start, end := find(before, after)
		if start < end {
			masked.WriteString(text[:searched+start])
			masked.WriteString(Masked)
			text = after[end:]
			searched = 0
		}
	}
	if masked.Len() == 0 {
		return text
	}
	return masked.String() + text
}

// assignedSecret finds a value as on a kernel command line: rootpwd=HASH, --password="a b".
func assignedSecret(name, value string) (start, end int) {
	if value == "" || !endsInSecretWord(name) {
		return 0, 0
	}
	if quote := value[0]; quote == '"' || quote == '\'' {
		if i := strings.IndexByte(value[1:], quote); i >= 0 {
			return 0, i + 2
		}
	}
	return 0, lengthUntil(value, wordEnds)
}

// endsInSecretWord is true of names such as rootpw, and also of password_hash and secret-key.
func endsInSecretWord(name string) bool {
	for _, ending := range []string{"hash", "key"} {
		if hasSuffixFold(name, ending) {
			name = name[:len(name)-len(ending)]
			if strings.HasSuffix(name, "_") || strings.HasSuffix(name, "-") {
				name = name[:len(name)-1]
			}
			break
		}
	}
	for _, word := range assignedWords {
		if hasSuffixFold(name, word) {
			return true
		}
	}
	return false
}

// hasSuffixFold is strings.HasSuffix that ignores case. The suffix must be lower-case letters.
func hasSuffixFold(text, suffix string) bool {
	if len(text) < len(suffix) {
		return false
	}
	// Comparing the last letter first rules out most text quickly.
	const lowerCaseBit = 'a' - 'A'
	if text[len(text)-1]|lowerCaseBit != suffix[len(suffix)-1] {
		return false
	}
	return strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// urlPassword finds the password in what follows a URL's scheme. It may itself hold an @.
func urlPassword(_, rest string) (start, end int) {
	authority := rest[:lengthUntil(rest, "/"+wordEnds)]
	colon := strings.IndexAny(authority, ":@")
	if colon < 0 || authority[colon] != ':' {
		return 0, 0
	}
	return colon + 1, strings.LastIndexByte(authority, '@')
}

func lengthUntil(text, ends string) int {
	if i := strings.IndexAny(text, ends); i >= 0 {
		return i
	}
	return len(text)
}
