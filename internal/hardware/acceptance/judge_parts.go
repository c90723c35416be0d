package acceptance

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/node/finding"
)

// judgeParts compares one kind of part with its lines, and returns the findings that it added.
func (j orderJudge) judgeParts(kind *partKind) []finding.Finding {
	lines, isAsked := j.order.lines[kind]
	list := j.lists[kind]
	if !isAsked {
		return nil
	}
	if !list.measured {
		j.gap(kind.section, "", "the "+kind.noun+"s were not measured, or not all of them")
		return nil
	}
	isOtherSource := j.isOtherSource(kind.section, list.fromBMC)
	m := match(lines, list.parts, func(l *line, p *part) comparison {
		c := l.compare(p)
		if isOtherSource && kind.seenAlike && c[modelProperty] == differs {
			c[modelProperty] = untold // The two may word it differently.
		}
		return c
	})
	findings := slices.Concat(kind.wrongParts(m), kind.missingParts(m), kind.extraParts(m))
	var added []finding.Finding
	for _, f := range findings {
		// A link's speed is the same to both.
		isDoubtful := isOtherSource && (f.Check == kind.misplaced || !kind.seenAlike && (f.Check != SlowLink || len(findings) > 1))
		if isDoubtful {
			j.gap(kind.section, f.Part, j.otherSourceReason(kind.section, "it "+f.Summary))
			continue
		}
		j.add(f)
		added = append(added, f)
	}
	j.noteUntold(kind, m)
	return added
}

// noteUntold adds a gap for each property that some part on a line does not tell.
func (j orderJudge) noteUntold(kind *partKind, m *matching) {
	for _, at := range m.places {
		if at.part == nil || at.fit.worst() == differs {
			continue
		}
		if at.unplaced {
			j.gap(kind.section, "", fmt.Sprintf("the slots of the %ss are not known by the labels in %s", kind.noun, j.order.file))
		}
		for property, fit := range at.fit {
			switch {
			case fit != untold:
			case property == speedProperty && at.part.link == Down:
				j.gap(kind.section, kind.label(at.part), "it has no link, so its speed was not measured")
			case property == modelProperty && at.part.Model == "" && at.part.pciID != "":
				j.gap(kind.section, "", fmt.Sprintf("the model of a %s is known only by its PCI ID, %s", kind.noun, at.part.pciID))
			default:
				j.gap(kind.section, "", fmt.Sprintf("the %s of a %s was not measured", propertyNames[property], kind.noun))
			}
		}
	}
}

func (k *partKind) about(p *part, check finding.Check) finding.Finding {
	return finding.Finding{Check: check, Part: k.label(p), Slot: p.Slot, Serial: p.Serial}
}

// wrongParts returns the findings of parts that have a place, and do not fit it.
func (k *partKind) wrongParts(m *matching) (findings []finding.Finding) {
	slow := 0
	for _, at := range m.places {
		var f finding.Finding
		switch {
		case at.part == nil:
			continue
		case at.fit.worst() == differs:
			f = k.about(at.part, k.different)
			f.Expected = at.line.describe(k)
			f.Found = k.describe(at.part)
			f.Summary = fmt.Sprintf("is %s, and should be %s", f.Found, f.Expected)
		case at.fit[speedProperty] == tooSlow:
			slow++
			f = k.about(at.part, k.slow)
			f.Expected = rangesText(at.line.speeds)
			f.Found = k.speedText(at.part.speed)
			f.Summary = fmt.Sprintf("runs at %s, and should run at %s", f.Found, f.Expected)
		case at.misplaced:
			f = k.about(at.part, k.misplaced)
			f.Expected = at.slot.label
			f.Found = at.part.Slot
			f.Summary = "belongs in " + at.slot.label
		default:
			continue
		}
		findings = append(findings, f)
	}
	// One slow module, or one setting, slows all the others down with it.
	if k == moduleKind && slow > 1 && slow == len(m.parts) && shared(findings, func(f finding.Finding) string { return f.Summary }) != "" {
		f := findings[0]
		return []finding.Finding{{Check: f.Check, Part: "memory", Expected: f.Expected, Found: f.Found, Summary: f.Summary}}
	}
	return findings
}

// missingParts returns a finding for each empty slot, and one for each line that lacks parts whose slots are not known.
func (k *partKind) missingParts(m *matching) (findings []finding.Finding) {
	slotsAreKnown := !slices.ContainsFunc(m.places, func(at place) bool { return at.unplaced })
	for start := 0; start < len(m.places); {
		l := m.places[start].line
		var empty []place
		for ; start < len(m.places) && m.places[start].line == l; start++ {
			if at := m.places[start]; at.required && at.part == nil {
				empty = append(empty, at)
			}
		}
		switch {
		case len(empty) == 0:
		case l.slots == nil || !slotsAreKnown:
			findings = append(findings, k.missingOfLine(l, len(empty)))
		default:
			for _, at := range empty {
				f := finding.Finding{Check: k.missing, Part: k.named(at.slot.label), Slot: at.slot.label, Expected: l.describe(k), Found: "none"}
				f.Summary = "is missing: " + f.Expected
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (k *partKind) missingOfLine(l *line, missing int) finding.Finding {
	wanted := l.describe(k)
	found := l.count.Min - int64(missing)
	return finding.Finding{
		Check:    k.missing,
		Part:     k.named(l.modelsText()),
		Expected: fmt.Sprintf("%d × %s", l.count.Min, wanted),
		Found:    fmt.Sprint(found),
		Summary:  fmt.Sprintf("is missing: the server has %d of %d (%s)", found, l.count.Min, strings.TrimPrefix(wanted, "any ")),
	}
}

// extraParts counts together the parts that have neither a slot nor a serial, as nothing tells them apart.
func (k *partKind) extraParts(m *matching) (findings []finding.Finding) {
	alike := map[finding.Finding]int{}
	for _, p := range m.extra {
		f := k.about(p, k.extra)
		f.Expected = "none"
		f.Found = k.describe(p)
		alike[f]++
	}
	for f, count := range alike {
		if count > 1 {
			f.Found = fmt.Sprintf("%d × %s", count, f.Found)
		}
		f.Summary = "was not ordered: " + f.Found
		findings = append(findings, f)
	}
	return findings
}
