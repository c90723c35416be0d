// Package version compares firmware versions in the forms that vendors give them.
package version

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/maruel/natural"
)

// Version is a firmware version, taken apart.
type Version struct {
	Text    string
	family  string   // HPE's name for a line of firmware, such as U46 or iLO 5
	numbers []string // 2, 10 and 2 of 2.10.2; nil for a code
	suffix  string   // what is joined on to the numbers, such as -rc3
	code    string   // a version without numbers of its own, such as GDC5602Q
}

var (
	date    = regexp.MustCompile(`\d\d?/\d\d?/\d{2,4}|\d{4}[-/]\d\d[-/]\d\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?,? \d{4}`)
	family  = regexp.MustCompile(`^([a-z]\d\d|ilo ?\d) v?\d+\.`)
	dotted  = regexp.MustCompile(`(\d+(?:\.\d[0-9a-z]*|\.[a-f][0-9a-f]\b)+)([-_+]\S+| build \d+)?`)
	number  = regexp.MustCompile(`^v?(\d+)$`)
	digits  = regexp.MustCompile(`\d+`)
	hexByte = regexp.MustCompile(`^[0-9a-f]{2}$`)
	preview = regexp.MustCompile(`^[-_](rc|alpha|beta|pre)`)
)

// Parse reads a version. Any text is one, but it may be comparable only with itself.
func Parse(text string) Version {
	v := Version{Text: text}
	plain := strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(text)), " "), "+ ")
	undated := strings.Trim(date.ReplaceAllString(plain, ""), " ()")
	if match := family.FindStringSubmatch(undated); match != nil {
		v.family = strings.ReplaceAll(match[1], " ", "")
	}
	if match := dotted.FindStringSubmatch(undated); match != nil {
		v.numbers = strings.Split(match[1], ".")
		v.suffix = match[2]
	} else if match := number.FindStringSubmatch(undated); match != nil {
		v.numbers = match[1:]
	} else {
		v.code = cmp.Or(undated, plain)
	}
	return v
}

// Reaches reports whether v is least or later. ok is false if their forms are too unlike to tell.
func (v Version) Reaches(least Version) (reaches, ok bool) {
	if v.numbers == nil || least.numbers == nil {
		order, ok := compareCodes(v.code, least.code)
		return order >= 0 && ok, ok
	}
	if v.family != "" && least.family != "" && v.family != least.family {
		return false, false
	}
	if order := compareNumbers(v.numbers, least.numbers); order != 0 {
		return order > 0, true
	}
	isPreview := preview.MatchString(v.suffix)
	if isPreview != preview.MatchString(least.suffix) {
		return !isPreview, true
	}
	return natural.Compare(v.suffix, least.suffix) >= 0, true
}

// Abbreviates reports whether v is the first numbers of a longer version, as IPMI gives only two.
func (v Version) Abbreviates(longer Version) bool {
	const toldByIPMI = 2
	return len(v.numbers) == toldByIPMI && v.suffix == "" && (len(longer.numbers) > toldByIPMI || longer.suffix != "") &&
		len(longer.numbers) >= toldByIPMI && compareNumbers(v.numbers, longer.numbers[:toldByIPMI]) == 0
}

func compareNumbers(a, b []string) int {
	at := func(numbers []string, i int) string {
		if i < len(numbers) {
			return numbers[i]
		}
		return "0"
	}
	for i := range max(len(a), len(b)) {
		x, y := at(a, i), at(b, i)
		order := natural.Compare(withoutZeros(x), withoutZeros(y))
		// NVIDIA counts in hex, as in 96.00.5F.00.01. In a short version such as 1.4a, a letter is a revision.
		if len(a) > 2 && hexByte.MatchString(x) && hexByte.MatchString(y) {
			order = strings.Compare(x, y)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// withoutZeros makes 02 the same as 2, and keeps the 0 of 0b.
func withoutZeros(number string) string {
	for len(number) > 1 && number[0] == '0' && number[1] <= '9' {
		number = number[1:]
	}
	return number
}

// compareCodes orders codes that begin with the same letters, and have one length or differ only in their numbers.
func compareCodes(a, b string) (order int, ok bool) {
	if a == "" || b == "" {
		return 0, false
	}
	shapeA, shapeB := digits.ReplaceAllString(a, "0"), digits.ReplaceAllString(b, "0")
	lettersA, _, _ := strings.Cut(shapeA, "0")
	lettersB, _, _ := strings.Cut(shapeB, "0")
	switch {
	case shapeA == shapeB:
		return natural.Compare(a, b), true
	case len(a) == len(b) && lettersA == lettersB:
		return strings.Compare(a, b), true
	}
	return 0, false
}
