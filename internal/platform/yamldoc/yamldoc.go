// Package yamldoc parses YAML that people write by hand, and that may hold passwords.
// Its errors never quote a value, and what it returns is safe to expand.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of a file.
const (
	MaxDepth         = 64
	maxKeys          = 1000 // of one mapping; the library compares each key with every other
	maxExpandedBytes = 32 << 20
)

// ErrTooDeep refuses a file that passes MaxDepth.
var ErrTooDeep = fmt.Errorf("the file nests deeper than the limit of %d levels", MaxDepth)

const quoteAdvice = "put the value in single quotes"

// Parse returns the documents of a file.
func Parse(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	var c checker
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, explainSyntax(text, err)
		}
		if err := c.check(document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// quotedValue matches the places where the library repeats a value in an error of decoding.
var quotedValue = regexp.MustCompile("(?s) `.*`|: (map\\[|\\[\\]).*")

// Decode is Node.Decode, with an error of one line that quotes no value.
func Decode(n *yaml.Node, into any) error {
	err := n.Decode(into)
	if err == nil {
		return nil
	}
	message := quotedValue.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "")
	return fmt.Errorf("%.300s", strings.Join(strings.Fields(message), " "))
}

var unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)

// explainSyntax rewords an error of the parser. Only that of an unknown anchor quotes the file.
func explainSyntax(text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		before, _, _ := strings.Cut(text, "*"+match[1])
		line := strings.Count(before, "\n") + 1
		return fmt.Errorf("line %d: a value begins with *, but no anchor has its name; %s", line, quoteAdvice)
	}
	if strings.Contains(message, "exceeded max depth") {
		return ErrTooDeep
	}
	return fmt.Errorf("%s; check the indentation, and put quotes around a value that begins with punctuation", message)
}

// checker walks a file as a decoder would, through its aliases.
type checker struct{ expandedBytes int }

func (c *checker) check(n *yaml.Node, depth int) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	const leastValueBytes = 4
	c.expandedBytes += leastValueBytes + len(n.Value)
	if c.expandedBytes > maxExpandedBytes {
		return fmt.Errorf("with its aliases written out, the file is larger than the limit of %d MiB", maxExpandedBytes>>20)
	}
	if n.Kind == yaml.ScalarNode {
		return checkScalar(n)
	}
	if depth > MaxDepth {
		return ErrTooDeep
	}
	if n.Kind == yaml.MappingNode {
		if err := checkMapping(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if err := c.check(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!binary", "!!merge"}

// checkScalar refuses text whose beginning YAML has taken for a tag or an anchor, and so dropped.
func checkScalar(n *yaml.Node) error {
	if !slices.Contains(standardTags, n.ShortTag()) {
		return fmt.Errorf("line %d: a value begins with !, which YAML reads as a tag; %s", n.Line, quoteAdvice)
	}
	isPlain := n.Style == 0
	// The name of an anchor ends at a colon or a question mark, even with no space before it.
	isRemainder := n.Value == "" || n.Value[0] == ':' || n.Value[0] == '?'
	if n.Anchor != "" && isPlain && isRemainder {
		return fmt.Errorf("line %d: a value begins with &, which YAML reads as an anchor; %s", n.Line, quoteAdvice)
	}
	return nil
}

// checkMapping refuses too many keys, and a password that YAML has taken for a list, an object or a comment.
func checkMapping(n *yaml.Node) error {
	if len(n.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: an object has more than the limit of %d keys", n.Line, maxKeys)
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if !strings.HasSuffix(key.Value, "password") && !strings.HasSuffix(key.Value, "_secret") {
			continue
		}
		comment := key.LineComment + value.LineComment
		isComment := value.ShortTag() == "!!null" && len(comment) > 1 && comment[1] != ' '
		if isComment || value.Style&yaml.FlowStyle != 0 {
			return fmt.Errorf("line %d: a password begins with #, [ or {, which YAML does not read as text; %s", key.Line, quoteAdvice)
		}
	}
	return nil
}
