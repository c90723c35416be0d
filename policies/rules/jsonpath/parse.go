// Package jsonpath reads the paths of the jsonpath-rw library, in which rules name
// their fields. They differ from RFC 9535 in both syntax and meaning.
package jsonpath

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const maxLength = 1000

var (
	tokenPattern = regexp.MustCompile(`^(?s)(?:[A-Za-z_@][A-Za-z0-9_@-]*|-?\d+|\.\.|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[a-z]*`" + `|[*.\[\]()$,:|])`)
	backslashed  = regexp.MustCompile(`(?s)\\(.)`)
)

// infixes are the binary operators, from the lowest precedence to the highest.
var infixes = []struct {
	token string
	join  func(left, right step) step
}{
	{token: "..", join: descendants},
	{token: ".", join: child},
	{token: "|", join: union},
	{token: "where", join: where},
}

type parser struct{ tokens []string }

// Parse reads a path such as inventory.disks[*].size.
func Parse(text string) (Path, error) {
	if len(text) > maxLength {
		return Path{}, fmt.Errorf("a path has at most %d characters", maxLength)
	}
	var p parser
	for rest := strings.TrimSpace(text); rest != ""; {
		token := tokenPattern.FindString(rest)
		if token == "" {
			return Path{}, fmt.Errorf("unexpected %q", string([]rune(rest)[0]))
		}
		p.tokens = append(p.tokens, token)
		rest = strings.TrimSpace(rest[len(token):])
	}
	root, err := p.path(0)
	if err == nil && len(p.tokens) > 0 {
		err = p.unexpected()
	}
	return Path{root: root}, err
}

// accept consumes the next token if it is the given one.
func (p *parser) accept(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(token string) error {
	if !p.accept(token) {
		return p.unexpected()
	}
	return nil
}

func (p *parser) unexpected() error {
	if len(p.tokens) == 0 {
		return errors.New("the path ends too soon")
	}
	return fmt.Errorf("unexpected %q", p.tokens[0])
}

// path reads operands joined by infixes of at least the given precedence.
// Brackets apply to all that precedes them, so only precedence 0 reads them.
func (p *parser) path(precedence int) (step, error) {
	left, err := p.operand()
	for err == nil {
		var right step
		if precedence == 0 && p.accept("[") {
			right, err = p.brackets()
			left = child(left, right)
			continue
		}
		next := precedence
		for next < len(infixes) && !p.accept(infixes[next].token) {
			next++
		}
		if next == len(infixes) {
			break
		}
		right, err = p.path(next + 1)
		left = infixes[next].join(left, right)
	}
	return left, err
}

func (p *parser) operand() (step, error) {
	switch {
	case p.accept("$"):
		return root, nil
	case p.accept("`this`"):
		return this, nil
	case p.accept("`parent`"):
		return parent, nil
	case p.accept("*"):
		return wildcard, nil
	case p.accept("["):
		return p.brackets()
	case p.accept("("):
		inner, err := p.path(0)
		if err != nil {
			return nil, err
		}
		return inner, p.expect(")")
	}
	return p.fields()
}

func (p *parser) fields() (step, error) {
	var names []string
	for more := true; more; more = p.accept(",") {
		if len(p.tokens) == 0 {
			return nil, p.unexpected()
		}
		name := p.tokens[0]
		first := name[0]
		switch {
		case first == '\'' || first == '"':
			name = backslashed.ReplaceAllString(name[1:len(name)-1], "$1")
		case !isName(name):
			return nil, p.unexpected()
		}
		names = append(names, name)
		p.tokens = p.tokens[1:]
		if name == "*" {
			return wildcard, nil
		}
	}
	return fields(names), nil
}

// isName tells an unquoted field name from the other tokens: numbers, punctuation and keywords.
func isName(token string) bool {
	first := token[0]
	return first >= '@' && !strings.ContainsRune("[]|`", rune(first)) && token != "where"
}

// brackets reads what follows an opening bracket: *, a slice, an index or field names.
func (p *parser) brackets() (step, error) {
	if p.accept("*") {
		return slice(nil, nil), p.expect("]")
	}
	from := p.number()
	if p.accept(":") {
		to := p.number()
		return slice(from, to), p.expect("]")
	}
	if from != nil {
		return index(*from), p.expect("]")
	}
	names, err := p.fields()
	if err != nil {
		return nil, err
	}
	return names, p.expect("]")
}

func (p *parser) number() *int {
	if len(p.tokens) == 0 {
		return nil
	}
	n, err := strconv.Atoi(p.tokens[0])
	if err != nil {
		return nil
	}
	p.tokens = p.tokens[1:]
	return &n
}
