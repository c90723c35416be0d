package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/acceptance/version"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
)

// From writes a file that expects a server's hardware of all nodes of its model.
func From(row summary.Row, h Hardware) (string, error) {
	w := orderWriter{lists: h.partLists(nil), sources: map[string]bool{}}
	w.cpu(h.CPU)
	w.memory(h.MemoryMB)
	w.parts(diskKind, "Under model, a list gives alternatives. A size may be a range: 900 GB - 1 TB.")
	w.parts(nicKind, "One for each port. A model is a PCI ID. A link that runs below its speed is a fault of the cabling.")
	w.parts(gpuKind, "A model is a PCI ID, or words of the name that a BMC gives.")
	w.firmware(h)
	if !w.asksSomething {
		return "", fault.Conflict.Errorf("nothing of the hardware of %s was measured; inspect it first", row.Label())
	}
	text := introduction + scopeText(row) + warnText + w.measuredBy() + w.String()
	if _, err := readOrders("", text); err != nil {
		return "", fault.Conflict.Errorf("what %s reports cannot be written as a file: %w", row.Label(), err)
	}
	return text, nil
}

const introduction = `# Expected hardware, written from one good server. Save it in the policy source as NAME.expect.yaml.
# Check it against the order. Whatever you take out is not judged.
`

const warnText = `
# Every difference fails, except those of the sections and checks that are named here.
# warn: [firmware, extra_disk]
`

// globSafe makes a name stand for itself in a selection. A comma or = cannot be in a value, so any character stands for it.
var globSafe = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", `\`, `[\\]`, ",", "?", "=", "?")

func scopeText(row summary.Row) string {
	comment := "The nodes that it is for. Add tests such as rack=R1, or names and globs under the key nodes."
	test := "model=" + globSafe.Replace(cmp.Or(row.Model, row.Maker))
	if row.Model == "" {
		comment = "This server does not tell its model, so this selects all like it in that. Narrow it, with a test such as rack=R1."
	}
	if row.Model == "" && row.Maker == "" {
		test = "model!=*"
	}
	return fmt.Sprintf("\n# %s\nwhere:\n  - %s\n", comment, quoted(test))
}

var plainScalar = regexp.MustCompile(`^[A-Za-z0-9][\w .()/+=-]*$`)

func quoted(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// orderWriter writes the sections of a file.
type orderWriter struct {
	strings.Builder
	lists         map[*partKind]partList
	sources       map[string]bool // by section, whether it is from a BMC
	asksSomething bool
}

func (w *orderWriter) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

// begin writes a section's comment, or says that it is left out.
func (w *orderWriter) begin(section string, isMeasured bool, comment string) bool {
	if !isMeasured {
		w.printf("\n# Not measured on this server, and so left out: %s\n", section)
		return false
	}
	w.asksSomething = true
	w.printf("\n# %s\n%s:", comment, section)
	return true
}

func (w *orderWriter) measuredBy() string {
	var sources, pairs []string
	for _, section := range partSections {
		if fromBMC, has := w.sources[section]; has {
			source := map[bool]string{false: ramdiskSource, true: bmcSource}[fromBMC]
			sources = append(sources, source)
			pairs = append(pairs, section+": "+source)
		}
	}
	if sources == nil {
		return ""
	}
	value := cmp.Or(shared(sources, func(source string) string { return source }), "{"+strings.Join(pairs, ", ")+"}")
	return "\n# A BMC and a ramdisk show some parts differently. Where only the other has seen a node,\n" +
		"# such a difference counts as not measured. Without this line it fails.\nmeasured_by: " + value + "\n"
}

func (w *orderWriter) cpu(cpu CPU) {
	model := plainCPU(cpu.Model)
	hasModel := len(wordsOf(model)) > 0 && parseCPUModel(model).fit(cpuPart(cpu.Model)) == fits
	if !w.begin(cpuSection, hasModel || cpu.Sockets > 0 || cpu.Threads > 0, "The threads are those of all sockets together.") {
		return
	}
	w.printf("\n")
	if hasModel {
		w.sources[cpuSection] = cpu.FromBMC
		w.printf("  model: %s\n", quoted(model))
	}
	if cpu.Sockets > 0 {
		w.printf("  sockets: %d\n", cpu.Sockets)
	}
	if cpu.Threads > 0 {
		w.printf("  threads: %d\n", cpu.Threads)
	}
}

func (w *orderWriter) memory(totalMB int64) {
	modules := w.lists[moduleKind]
	if !w.begin(memorySection, totalMB > 0 || modules.measured, "With slots, a missing module is named. Without them, modules may be in any slot.") {
		return
	}
	w.printf("\n")
	if totalMB > 0 {
		w.printf("  total: %s\n", memoryText(totalMB))
	}
	if modules.measured {
		w.printf("  modules:")
		w.lines(modules, "    ")
	}
}

func (w *orderWriter) parts(kind *partKind, comment string) {
	list := w.lists[kind]
	if len(list.parts) == 0 {
		comment = "It has none, so any is extra."
	}
	if w.begin(kind.section, list.measured, comment) {
		w.lines(list, "  ")
	}
}

// lines writes one for each group of like parts.
func (w *orderWriter) lines(list partList, indent string) {
	w.sources[list.kind.section] = list.fromBMC
	if len(list.parts) == 0 {
		w.printf(" []\n")
		return
	}
	w.printf("\n")
	groups := map[string][]string{} // the slots, by the text of the properties
	for _, p := range list.parts {
		text := propertiesText(list.kind, p, indent+"  ")
		groups[text] = append(groups[text], quoted(p.Slot))
	}
	namesSlots := slices.Contains(list.kind.keys, "slots") && hasDistinctSlots(list.parts)
	for _, properties := range slices.Sorted(maps.Keys(groups)) {
		slots := groups[properties]
		w.printf("%s- count: %d\n%s", indent, len(slots), properties)
		if namesSlots && !slices.Contains(slots, quoted("")) {
			w.printf("%s  slots: [%s]\n", indent, wrapped(slots, indent+"    "))
		}
	}
}

// hasDistinctSlots reports whether the labels of the parts' slots can be told apart.
func hasDistinctSlots(parts []*part) bool {
	var l line
	named := map[string]bool{}
	return !slices.ContainsFunc(parts, func(p *part) bool {
		l.slots = nil
		return p.Slot != "" && l.addSlot(p.Slot, named) != nil
	})
}

func wrapped(items []string, indent string) string {
	const width = 90
	lines := []string{items[0]}
	for _, item := range items[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(item) < width {
			*last += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	return strings.Join(lines, ",\n"+indent)
}

func propertiesText(kind *partKind, p *part, indent string) string {
	var text strings.Builder
	add := func(key, value string) { fmt.Fprintf(&text, "%s%s: %s\n", indent, key, value) }
	if p.size > 0 {
		add("size", kind.sizeText(p.size))
	}
	if p.typ != "" && !strings.Contains(p.typ, " ") {
		add("type", quoted(p.typ))
	}
	// Makers of modules vary within one order, so their part numbers are left out.
	if model := modelOf(p); model != "" && kind != moduleKind {
		note := ""
		if p.pciID != "" && p.Model != "" {
			note = "  # " + p.Model
		}
		add("model", quoted(model)+note)
	}
	// The speed that an unused port could run at is nothing that another ramdisk could confirm.
	if p.speed > 0 && (kind != nicKind || p.link == Up) {
		add("speed", kind.speedText(p.speed))
	}
	return text.String()
}

// modelOf returns what a file can ask of a part's model, or "". A PCI ID is the same from both sources.
func modelOf(p *part) string {
	text := cmp.Or(p.pciID, p.Model)
	// Some BMCs end a drive's model with its serial.
	if len(p.Serial) > 5 {
		text = strings.TrimSpace(strings.TrimSuffix(text, p.Serial))
	}
	if model, err := readModel(text); err != nil || model.fit(p) != fits {
		return ""
	}
	return text
}

func (w *orderWriter) firmware(h Hardware) {
	var text strings.Builder
	for _, pair := range [][2]string{{"bios", h.BIOS}, {"bmc", h.BMCFirmware}} {
		if isVersion(pair[1]) {
			fmt.Fprintf(&text, "  %s: %s\n", pair[0], strconv.Quote(pair[1]))
		}
	}
	for _, kind := range []*partKind{diskKind, nicKind} {
		least := leastVersions(w.lists[kind])
		if len(least) > 0 {
			fmt.Fprintf(&text, "  %s:\n", kind.section)
		}
		for _, model := range slices.Sorted(maps.Keys(least)) {
			fmt.Fprintf(&text, "    %s: %s\n", quoted(model), strconv.Quote(least[model]))
		}
	}
	if w.begin(firmwareSection, text.Len() > 0, "The least versions: later ones pass. Those of disks and NICs are by model.") {
		w.printf("\n%s", text.String())
	}
}

// leastVersions returns, for each model, the version of one of its parts that all the others reach.
func leastVersions(list partList) map[string]string {
	least := map[string]string{}
	for _, p := range list.parts {
		model := modelOf(p)
		if !list.measured || model == "" || least[model] != "" || !isVersion(p.Firmware) {
			continue
		}
		name, own := parseModel(model), version.Parse(p.Firmware)
		fallsShort := func(other *part) bool {
			if name.fit(other) != fits {
				return false
			}
			reaches, _ := version.Parse(other.Firmware).Reaches(own)
			return !reaches
		}
		if !slices.ContainsFunc(list.parts, fallsShort) {
			least[model] = p.Firmware
		}
	}
	return least
}
