package selection

import (
	"slices"
	"strings"
	"unicode"

	"muster/internal/node/summary"
	"muster/internal/run"
)

// An index of terms spares a selection from reading every node's row. It only narrows: it may
// give rows that do not match, and the selection's own tests decide.

// Term is a key, a tab and a value, in lower case, or else a Place. Stored terms outlive a release, so a change to their form needs a migration.
type Term string

const (
	// maxTerm keeps the index small. Values that differ only after that many bytes share a term.
	maxTerm = 64
	// shortestPart is the length in bytes below which a part of a name is too common to be worth a term.
	shortestPart = 3

	uuidKey = "uuid"
	bmcKey  = "bmc"
	// endingKey has every ending of the name and the serial. Any text within them begins one of those.
	endingKey   = "end"
	extraPrefix = "extra."
)

func termOf(key, value string) Term {
	term := strings.Map(foldCase, key+"\t"+value)
	return Term(term[:min(len(term), maxTerm)])
}

// foldCase gives one letter for all that strings.EqualFold or strings.ToLower take for the same.
func foldCase(r rune) rune {
	if r == 0 {
		return unicode.ReplacementChar // as the store keeps it
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// Terms returns those of a row, sorted. A row whose node is not in our database has none.
func Terms(row summary.Row) (terms []Term) {
	if !row.IsLocal() {
		return nil
	}
	add := func(key, value string) {
		if value = strings.TrimSpace(value); value != "" {
			terms = append(terms, termOf(key, value))
		}
	}
	terms = append(terms, Place(row))
	add(uuidKey, row.UUID)
	for name, key := range keys {
		if name == stateKey {
			continue // It changes at each step of a run, so its column has an index instead.
		}
		for _, value := range key.values(row) {
			add(name, value)
		}
	}
	for key, value := range row.Extra.All() {
		add(extraPrefix+key, value)
	}
	for host := range strings.FieldsSeq(row.BMCHosts) {
		add(bmcKey, host)
	}
	for _, text := range []string{row.Name, row.Serial} {
		text = strings.Map(foldCase, text)
		for start := range text {
			if len(text[start:]) >= shortestPart {
				terms = append(terms, termOf(endingKey, text[start:]))
			}
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Lookup asks the index for the nodes that have any one of these.
type Lookup struct {
	Terms    []Term
	Prefixes []Term
	States   []run.State
}

// ByIdentifier returns the lookup of the nodes with a name, a UUID or one of some BMC hosts.
func ByIdentifier(name, uuid string, bmcHosts []string) Lookup {
	terms := []Term{termOf(nameKey, name), termOf(uuidKey, uuid)}
	for _, host := range bmcHosts {
		terms = append(terms, termOf(bmcKey, host))
	}
	return Lookup{Terms: terms}
}

// ByPart returns the lookup of the nodes with a text within their name or serial, or none if the text is too short.
func ByPart(text string) []Lookup {
	if !isIndexedPart(text) {
		return nil
	}
	return []Lookup{{Prefixes: []Term{termOf(endingKey, text)}}}
}

func isIndexedPart(text string) bool { return len(strings.Map(foldCase, text)) >= shortestPart }

// Lookups returns lookups of which each finds every selected node. There are none if the index cannot help.
func (s Selection) Lookups() (lookups []Lookup) {
	var named []Term
	for _, name := range s.names {
		named = append(named, termOf(nameKey, name), termOf(uuidKey, name))
	}
	if s.names != nil {
		return lookupsOf(nameKey, named, s.globs) // Apply must see each named node, also one that fails a test.
	}
	if s.globs != nil {
		lookups = lookupsOf(nameKey, nil, s.globs)
	}
	// A place or a serial tends to pick fewer nodes than a state, so those come first.
	var ofStates []Lookup
	for _, t := range s.tests {
		switch {
		case t.key.allowed != nil:
			ofStates = append(ofStates, t.lookupOfAllowed())
		case !t.negated:
			lookups = append(lookups, t.lookups()...)
		}
	}
	return append(lookups, ofStates...)
}

// Examples returns lookups for each glob and each key of extra. Given any one node of each, Apply can tell that it is not misspelt.
func (s Selection) Examples() (lookups []Lookup) {
	for _, g := range s.globs {
		lookups = append(lookups, lookupsOf(nameKey, nil, []glob{g})...)
	}
	for _, t := range s.tests {
		if t.key.isExtra {
			lookups = append(lookups, Lookup{Prefixes: []Term{termOf(t.termKey(), "")}})
		}
	}
	return lookups
}

// lookupsOf returns the lookup of some terms, and of the globs' beginnings. For a name or
// a serial, a second one goes by each glob's longest part, which serves the likes of *-gpu too.
func lookupsOf(key string, terms []Term, globs []glob) []Lookup {
	hasEndings := key == nameKey || key == serialKey
	var beginnings, parts []Term
	for _, g := range globs {
		beginning := termOf(key, g.prefix())
		beginnings = append(beginnings, beginning)
		if part := g.longestPart(); hasEndings && part != g.prefix() && isIndexedPart(part) {
			parts = append(parts, termOf(endingKey, part))
		} else {
			parts = append(parts, beginning)
		}
	}
	lookups := []Lookup{{Terms: terms, Prefixes: beginnings}}
	if !slices.Equal(parts, beginnings) {
		lookups = append(lookups, Lookup{Terms: terms, Prefixes: parts})
	}
	return lookups
}

// termKey is the key under which the values that a test asks for are indexed.
func (t test) termKey() string {
	if t.key.isExtra {
		return extraPrefix + strings.TrimPrefix(t.name, extraPrefix)
	}
	return t.name
}

func (t test) lookups() []Lookup {
	var terms []Term
	for value := range t.values {
		terms = append(terms, termOf(t.termKey(), value))
	}
	return lookupsOf(t.termKey(), terms, t.globs)
}

// lookupOfAllowed tries each value that the key can have, so it serves != too.
func (t test) lookupOfAllowed() (l Lookup) {
	for _, value := range t.key.allowed {
		switch {
		case t.matches(value) == t.negated:
		case t.name != stateKey:
			l.Terms = append(l.Terms, termOf(t.termKey(), value))
		case value == neverInspected:
			l.States = append(l.States, "")
		default:
			l.States = append(l.States, run.State(value))
		}
	}
	return l
}
