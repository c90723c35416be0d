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

// infixes are listed from the loosest to the tightest.
var infixes = []struct {
	token string
	join  func(left, right step) step
}{{"..", descendants}, {".", child}, {"|", union}, {"where", where}}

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
		p.tokens, rest = append(p.tokens, token), strings.TrimSpace(rest[len(token):])
	}
	root, err := p.path(0)
	if err == nil && len(p.tokens) > 0 {
		err = p.unexpected()
	}
	return Path{root}, err
}

func (p *parser) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(token string) error {
	if !p.take(token) {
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

// path reads operands joined by infixes of at least the given rank.
// Brackets apply to all that precedes them, so only rank 0 reads them.
func (p *parser) path(rank int) (step, error) {
	left, err := p.operand()
	for err == nil {
		var right step
		if rank == 0 && p.take("[") {
			right, err = p.brackets()
			left = child(left, right)
			continue
		}
		next := rank
		for next < len(infixes) && !p.take(infixes[next].token) {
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
	case p.take("$"):
		return root, nil
	case p.take("`this`"):
		return this, nil
	case p.take("`parent`"):
		return parent, nil
	case p.take("*"):
		return everything, nil
	case p.take("["):
		return p.brackets()
	case p.take("("):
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
	for more := true; more; more = p.take(",") {
		if len(p.tokens) == 0 {
			return nil, p.unexpected()
		}
		name := p.tokens[0]
		switch first := name[0]; {
		case first == '\'' || first == '"':
			name = backslashed.ReplaceAllString(name[1:len(name)-1], "$1")
		case first < '@' || strings.ContainsRune("[]|`", rune(first)) || name == "where":
			return nil, p.unexpected()
		}
		if names, p.tokens = append(names, name), p.tokens[1:]; name == "*" {
			return everything, nil
		}
	}
	return fields(names), nil
}

func (p *parser) brackets() (step, error) {
	if p.take("*") {
		return slice(nil, nil), p.expect("]")
	}
	from := p.number()
	if p.take(":") {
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
