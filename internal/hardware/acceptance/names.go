package acceptance

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	pciIDForm = regexp.MustCompile(`^[0-9a-f]{4}:[0-9a-f]{4}$`)
	// cpuDecoration matches what only some sources add to a CPU's name.
	cpuDecoration = regexp.MustCompile(`(?i)\((r|tm)\)|@.*|\b\d+-cores?\b|\b(cpu|processor)\b`)
)

// modelName is a model as a file gives it: a PCI ID, or words that a part's name must have in this order.
type modelName struct {
	text  string
	pciID string
	words []string // one that ends in * is the beginning of a word
}

func parseModel(text string) modelName {
	if id := strings.ReplaceAll(strings.ToLower(text), "0x", ""); pciIDForm.MatchString(id) {
		return modelName{text: text, pciID: id}
	}
	return modelName{text: text, words: wordsOf(text)}
}

// wordsOf drops case and punctuation. A + stays, as the Xeon 8462Y+ is not the 8462Y.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '*'
	})
}

func plainCPU(name string) string {
	return strings.Join(strings.Fields(cpuDecoration.ReplaceAllString(name, " ")), " ")
}

func parseCPUModel(text string) modelName {
	return modelName{text: text, words: wordsOf(plainCPU(text))}
}

// cpuPart keeps words such as "processor", which do no harm once they are out of the wanted name.
func cpuPart(model string) *part { return &part{Part: Part{Model: model}, words: wordsOf(model)} }

func (m modelName) fit(p *part) fit {
	if m.pciID != "" {
		return fitIf(p.pciID != "", p.pciID == m.pciID)
	}
	rest := p.words
	for _, wanted := range m.words {
		prefix, isPrefix := strings.CutSuffix(wanted, "*")
		i := slices.IndexFunc(rest, func(word string) bool { return word == wanted || isPrefix && strings.HasPrefix(word, prefix) })
		if i < 0 {
			return fitIf(p.Model != "", false)
		}
		rest = rest[i+1:]
	}
	return fits
}

var slotWords = strings.NewReplacer("dimm", " ", "slot", " ", "pcie", " ", "pci", " ", "processor", "p", "proc", "p", "cpu", "p")

// slotKey is the same for DIMM_A1, DIMM.A01 and A1, and for "PROC 1 DIMM 3" and CPU1_DIMM3. Each of its words follows a space.
func slotKey(label string) string {
	var key []rune
	previous := ' '
	for _, r := range slotWords.Replace(strings.ToLower(label)) {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			r = ' '
		case previous == ' ' || unicode.IsDigit(r) != unicode.IsDigit(previous):
			key = append(key, ' ', r)
		case previous == '0' && key[len(key)-2] == ' ':
			key[len(key)-1] = r
		default:
			key = append(key, r)
		}
		previous = r
	}
	if len(key) == 0 && label != "" {
		return " " + strings.ToLower(label)
	}
	return string(key)
}

// endsAlike reports whether one key is the other with more before it, such as the name of a bank.
func endsAlike(a, b string) bool {
	return a != "" && b != "" && (strings.HasSuffix(a, b) || strings.HasSuffix(b, a))
}
