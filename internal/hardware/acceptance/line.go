package acceptance

import (
	"slices"
	"strings"

	"muster/internal/hardware/acceptance/amount"
)

// fit says whether a part is what is wanted. The values run from the best to the worst.
type fit int

const (
	fits fit = iota
	tooSlow
	untold // what is asked was not measured
	differs
)

func fitIf(isKnown, holds bool) fit {
	switch {
	case !isKnown:
		return untold
	case holds:
		return fits
	}
	return differs
}

// bestFit is that of the best alternative. Anything fits if there are none.
func bestFit[T any](alternatives []T, fitOf func(T) fit) fit {
	if len(alternatives) == 0 {
		return fits
	}
	best := differs
	for _, alternative := range alternatives {
		best = min(best, fitOf(alternative))
	}
	return best
}

// line is one line of an order: some parts that are alike. Each list holds alternatives.
type line struct {
	count  amount.Range
	slots  []slot // one for each part, if the line names them
	sizes  []amount.Range
	speeds []amount.Range
	types  []string
	models []modelName
}

type slot struct{ label, key string }

// The properties of a part that a line can ask for.
const (
	sizeProperty = iota
	typeProperty
	speedProperty
	modelProperty
	propertyCount
)

var propertyNames = [propertyCount]string{"size", "type", "speed", "model"}

// comparison is how each property of a part fits a line.
type comparison [propertyCount]fit

func (c comparison) worst() fit { return slices.Max(c[:]) }

func (c comparison) count(f fit) (n int) {
	for _, property := range c {
		if property == f {
			n++
		}
	}
	return n
}

func (l *line) compare(p *part) comparison {
	return comparison{
		sizeProperty:  bestFit(l.sizes, func(r amount.Range) fit { return fitIf(p.size > 0, r.Has(p.size)) }),
		typeProperty:  bestFit(l.types, p.typeFit),
		speedProperty: bestFit(l.speeds, p.speedFit),
		modelProperty: bestFit(l.models, func(m modelName) fit { return m.fit(p) }),
	}
}

// strictness counts the properties that the line asks for.
func (l *line) strictness() int {
	return min(len(l.sizes), 1) + min(len(l.types), 1) + min(len(l.speeds), 1) + min(len(l.models), 1)
}

var diskTypes = []string{"hdd", "ssd", "nvme", "sata", "sas"}

// typeFit compares a type in lower case, each of whose words must hold, as in "sata ssd".
func (p *part) typeFit(wanted string) fit {
	worst := fits
	for word := range strings.FieldsSeq(wanted) {
		switch word {
		case "ssd":
			worst = max(worst, fitIf(p.typ != "", p.typ != "hdd"))
		case "nvme":
			worst = max(worst, fitIf(p.bus != "" || p.typ == "hdd", p.bus == word))
		case "sata", "sas":
			worst = max(worst, fitIf(p.bus != "" && p.bus != notNVMe, p.bus == word))
		default:
			worst = max(worst, fitIf(p.typ != "", strings.EqualFold(p.typ, word)))
		}
	}
	return worst
}

func (p *part) speedFit(wanted amount.Range) fit {
	switch {
	case p.speed == 0 && p.unplugged:
		return fits
	case p.speed == 0:
		return untold
	case p.speed < wanted.Min && p.speedIsLimit && p.link != Up:
		return differs
	case p.speed < wanted.Min:
		return tooSlow
	}
	return fitIf(true, p.speedIsLimit || p.speed <= wanted.Max)
}

// describe says what the line asks of each part.
func (l *line) describe(kind *partKind) string {
	types := alternativesText(l.types, typeText)
	text := joinKnown(", ", joinKnown(" ", rangesText(l.sizes), types, rangesText(l.speeds)), l.modelsText())
	if text == "" {
		return "any " + kind.noun
	}
	return text
}

func (l *line) modelsText() string {
	return alternativesText(l.models, func(m modelName) string { return m.text })
}

func rangesText(ranges []amount.Range) string {
	return alternativesText(ranges, func(r amount.Range) string { return r.Text })
}

func alternativesText[T any](alternatives []T, textOf func(T) string) string {
	texts := make([]string, len(alternatives))
	for i, alternative := range alternatives {
		texts[i] = textOf(alternative)
	}
	return strings.Join(texts, " or ")
}
