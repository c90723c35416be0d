package secret

import "strings"

// Anyone can send 16 MiB of text, which regular expressions take seconds to search.
// These functions look at each byte a bounded number of times.

const wordEnds = " \t\n\f\r\""

var assignedWords = []string{"password", "passwd", "pwd", "rootpw", "passphrase", "secret", "token"}

// MaskText hides password=... assignments and the passwords of URLs.
func MaskText(text string) string {
	return maskAfter("://", urlPassword, maskAfter("=", assignedSecret, text))
}

// maskAfter asks find about each mark in text, and hides the part of after that it names.
func maskAfter(mark string, find func(before, after string) (start, end int), text string) string {
	var masked strings.Builder
	for at := 0; ; {
		i := strings.Index(text[at:], mark)
		if i < 0 {
			break
		}
		at += i + len(mark)
		if start, end := find(text[:at-len(mark)], text[at:]); start < end {
			masked.WriteString(text[:at+start])
			masked.WriteString(Masked)
			text, at = text[at+end:], 0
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

// hasSuffixFold takes a suffix in lower case. Its last letter rules out most text at once.
func hasSuffixFold(text, suffix string) bool {
	const lowerCase = 'a' - 'A'
	return len(text) >= len(suffix) && text[len(text)-1]|lowerCase == suffix[len(suffix)-1] &&
		strings.EqualFold(text[len(text)-len(suffix):], suffix)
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
