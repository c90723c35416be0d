package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spec is a format specification: what follows the colon in a replacement field, as in {data[x]:05d}.
type spec struct {
	written   string // the whole specification, for errors
	fill      string // the character to pad with
	align     string // <, >, ^, or = to pad between the sign and the digits
	sign      string // +, - or a space
	prefix    bool   // write 0b, 0o or 0x
	zero      bool   // pad with zeros
	width     int
	separator string // between groups of digits
	precision int    // -1 if there is none
	verb      string // such as d, x or f
}

var specPattern = regexp.MustCompile(`(?s)^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d{1,3})?([,_])?(?:\.(\d{1,3}))?([sdboxXeEfFgG%])?$`)

func parseSpec(text string) (*spec, error) {
	m := specPattern.FindStringSubmatch(text)
	// The alternate form, #, is supported only for integers.
	supported := m != nil && (m[4] == "" || strings.ContainsAny(m[9], "dboxX"))
	if !supported {
		return nil, fmt.Errorf("the format %q is not supported; use one such as 05d, .1f or >10", text)
	}
	s := &spec{
		written:   text,
		fill:      m[1],
		align:     m[2],
		sign:      m[3],
		prefix:    m[4] != "",
		zero:      m[5] != "",
		separator: m[7],
		verb:      m[9],
	}
	s.width, _ = strconv.Atoi(cmp.Or(m[6], "0"))
	s.precision, _ = strconv.Atoi(cmp.Or(m[8], "-1"))
	if s.zero {
		s.fill = cmp.Or(s.fill, "0")
	}
	s.fill = cmp.Or(s.fill, " ")
	return s, nil
}

// bases holds the base of each verb that formats integers.
var bases = map[string]int{"": 10, "d": 10, "b": 2, "o": 8, "x": 16, "X": 16}

func (s *spec) apply(value any) (string, error) {
	number, _ := value.(json.Number)
	text, isText := value.(string)
	switch {
	case isText && (s.verb == "" || s.verb == "s") && s.sign+s.separator == "" && s.align != "=":
		runes := []rune(text)
		if s.precision >= 0 && s.precision < len(runes) {
			text = string(runes[:s.precision])
		}
		return s.pad("", text, cmp.Or(s.align, "<")), nil
	case !isNumeric(value) || s.verb == "s": // refused below
	case bases[s.verb] != 0 && !IsFloat(number):
		whole, err := Int(value)
		separatorSuits := s.separator != "," || bases[s.verb] == 10
		if err == nil && s.precision < 0 && separatorSuits {
			return s.integer(whole), nil
		}
	case bases[s.verb] == 0 || s.verb == "":
		f, err := Float(value)
		if err == nil && !math.IsInf(f, 0) {
			return s.number(math.Signbit(f), "", s.float(math.Abs(f)), 3), nil
		}
	}
	return "", fmt.Errorf("the format %q does not suit %s", s.written, TypeName(value))
}

func (s *spec) integer(whole *big.Int) string {
	text := new(big.Int).Abs(whole).Text(bases[s.verb])
	prefix := ""
	groupSize := 3
	if bases[s.verb] != 10 {
		groupSize = 4
		if s.prefix {
			prefix = "0" + s.verb
		}
	}
	if s.verb == "X" {
		text = strings.ToUpper(text)
	}
	return s.number(whole.Sign() < 0, prefix, text, groupSize)
}

func (s *spec) float(f float64) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	switch s.verb {
	case "":
		if s.precision < 0 {
			return floatText(f)
		}
		// As g, but a whole number keeps its point, and so needs an exponent one digit sooner.
		text := strconv.FormatFloat(f, 'g', max(precision, 1), 64)
		rounded, _ := strconv.ParseFloat(text, 64)
		tooManyDigits := rounded >= math.Pow10(max(precision, 1)-1)
		if tooManyDigits || (precision <= 1 && f == 0) {
			return strconv.FormatFloat(rounded, 'e', -1, 64)
		}
		return withPoint(text)
	case "%":
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	case "F":
		return strconv.FormatFloat(f, 'f', precision, 64)
	case "g", "G":
		precision = max(precision, 1)
	}
	return strconv.FormatFloat(f, s.verb[0], precision, 64)
}

// number adds the sign, the separators between groups of digits, and the padding.
func (s *spec) number(negative bool, prefix, text string, groupSize int) string {
	if negative {
		prefix = "-" + prefix
	} else if s.sign != "-" {
		prefix = s.sign + prefix
	}
	align := s.align
	if align == "" {
		align = ">"
		if s.zero {
			align = "="
		}
	}
	if s.separator == "" {
		return s.pad(prefix, text, align)
	}
	whole := text
	rest := ""
	end := strings.IndexAny(text, ".eE%")
	if end >= 0 && groupSize == 3 {
		whole = text[:end]
		rest = text[end:]
	}
	// Leading zeros are grouped like any other digit.
	for align == "=" && s.fill == "0" && len(prefix+whole+rest)+(len(whole)-1)/groupSize < s.width {
		whole = "0" + whole
	}
	for at := len(whole) - groupSize; at > 0; at -= groupSize {
		whole = whole[:at] + s.separator + whole[at:]
	}
	return s.pad(prefix, whole+rest, align)
}

func (s *spec) pad(prefix, text, align string) string {
	padding := max(s.width-utf8.RuneCountInString(prefix+text), 0)
	fill := func(n int) string { return strings.Repeat(s.fill, n) }
	switch align {
	case "<":
		return prefix + text + fill(padding)
	case "^":
		return fill(padding/2) + prefix + text + fill(padding-padding/2)
	case "=":
		return prefix + fill(padding) + text
	}
	return fill(padding) + prefix + text
}
