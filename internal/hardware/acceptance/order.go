package acceptance

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/hardware/acceptance/amount"
	"muster/internal/hardware/acceptance/version"
	"muster/internal/node/finding"
	"muster/internal/platform/textfile"
	"muster/internal/platform/yamldoc"
)

// order is one document of a *.expect.yaml file.
type order struct {
	file  string
	line  int
	scope scope
	warns map[finding.Check]bool
	// measuredBy has, by section, the source whose view it was written from.
	measuredBy map[string]string

	cpu struct {
		models           []modelName
		sockets, threads []amount.Range
	}
	totalMemory []amount.Range
	lines       map[*partKind][]*line // A kind that has no key is not judged.
	firmware    struct {
		bios, bmc *version.Version
		ofParts   []partFirmware
	}
}

// partFirmware is the least version for the disks or NICs of one model.
type partFirmware struct {
	kind    *partKind
	model   modelName
	version version.Version
}

const (
	ramdiskSource = "ramdisk"
	bmcSource     = "bmc"
)

var (
	sourceNames = map[string]string{ramdiskSource: "ramdisk", bmcSource: "BMC"}
	// partSections are those that a BMC and a ramdisk may show differently.
	partSections = []string{cpuSection, memorySection, disksSection, nicsSection, gpusSection}
	sections     = append(slices.Clone(partSections), firmwareSection)
	orderKeys    = slices.Concat([]string{"nodes", "where", "warn", "measured_by"}, sections)
	kindsByKey   = map[string]*partKind{disksSection: diskKind, nicsSection: nicKind, gpusSection: gpuKind}
)

func readOrders(file, text string) (orders []*order, err error) {
	if err := textfile.CheckUTF8(text, "line"); err != nil {
		return nil, err
	}
	documents, err := yamldoc.Parse(asPasted(text))
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		root := resolved(document.Content[0])
		if root.ShortTag() == "!!null" {
			continue
		}
		o := &order{file: file, line: root.Line, warns: map[finding.Check]bool{}, measuredBy: map[string]string{}, lines: map[*partKind][]*line{}}
		whole := entry{key: "the file", line: root.Line, value: root}
		if err := whole.each(orderKeys, o.read); err != nil {
			return nil, err
		}
		if err := o.scope.complete(); err != nil {
			return nil, whole.errorf("%w", err)
		}
		if o.asksNothing() {
			return nil, whole.errorf("%w", errAsksNothing)
		}
		orders = append(orders, o)
	}
	if orders == nil {
		return nil, errAsksNothing
	}
	return orders, nil
}

var errAsksNothing = errors.New("the file expects nothing; it needs one of " + strings.Join(sections, ", "))

func (o *order) asksNothing() bool {
	asked := len(o.cpu.models) + len(o.cpu.sockets) + len(o.cpu.threads) + len(o.totalMemory) + len(o.lines) + len(o.firmware.ofParts)
	return asked == 0 && o.firmware.bios == nil && o.firmware.bmc == nil
}

func (o *order) read(e entry) error {
	const maxNodes = 50_000
	switch e.key {
	case "nodes":
		return e.eachText(maxNodes, o.scope.addNode)
	case "where":
		return o.readWhere(e)
	case "warn":
		return e.eachText(maxAlternatives, o.addWarning)
	case "measured_by":
		return o.readMeasuredBy(e)
	case cpuSection:
		return e.each([]string{"model", "sockets", "threads"}, o.readCPU)
	case memorySection:
		return o.readMemory(e)
	case firmwareSection:
		return e.each([]string{"bios", "bmc", disksSection, nicsSection}, o.readFirmware)
	}
	return o.readLines(kindsByKey[e.key], e)
}

// readWhere takes tests as --where does, or as "rack: R1".
func (o *order) readWhere(e entry) error {
	if e.value.Kind != yaml.MappingNode {
		return e.eachText(maxAlternatives, o.scope.addTest)
	}
	return e.each(nil, func(test entry) error {
		var values []string
		err := test.eachText(maxParts, func(text string) error {
			values = append(values, text)
			return nil
		})
		if err != nil {
			return err
		}
		return test.wrap(o.scope.addTest(test.key + "=" + strings.Join(values, ",")))
	})
}

// addWarning takes a check, a section, the first word of some checks, or all.
func (o *order) addWarning(word string) error {
	word = strings.ToLower(word)
	if word == "false" {
		return nil
	}
	known := map[string]bool{}
	for check, c := range causes {
		if c.section == "" {
			continue
		}
		first, _, _ := strings.Cut(string(check), "_")
		for _, name := range []string{"all", "true", c.section, first, string(check)} {
			known[name] = true
			o.warns[check] = o.warns[check] || name == word
		}
	}
	if !known[word] {
		return fmt.Errorf("%.60q is no section or check%s", word, suggestion(word, slices.Sorted(maps.Keys(known))))
	}
	return nil
}

func (o *order) readMeasuredBy(e entry) error {
	set := func(e entry, sections ...string) error {
		return e.eachText(1, func(source string) error {
			source = strings.ToLower(source)
			if sourceNames[source] == "" {
				return fmt.Errorf("%.60q is neither ramdisk nor bmc", source)
			}
			for _, section := range sections {
				o.measuredBy[section] = source
			}
			return nil
		})
	}
	if e.value.Kind != yaml.MappingNode {
		return set(e, partSections...)
	}
	return e.each(partSections, func(e entry) error { return set(e, e.key) })
}

func (o *order) readCPU(e entry) (err error) {
	switch e.key {
	case "sockets":
		o.cpu.sockets, err = e.ranges(amount.Count)
	case "threads":
		o.cpu.threads, err = e.ranges(amount.Count)
	default:
		o.cpu.models, err = e.models()
		for i, model := range o.cpu.models {
			o.cpu.models[i] = parseCPUModel(model.text)
		}
	}
	return err
}

func (e entry) models() (models []modelName, err error) {
	err = e.eachText(maxAlternatives, func(text string) error {
		model, err := readModel(text)
		models = append(models, model)
		return err
	})
	return models, err
}

func readModel(text string) (modelName, error) {
	model := parseModel(text)
	if model.pciID == "" && len(model.words) == 0 {
		return model, fmt.Errorf("%.60q has no letter or digit", text)
	}
	return model, nil
}

// readMemory takes "memory: 256 GB" for the total.
func (o *order) readMemory(e entry) (err error) {
	if e.value.Kind == yaml.ScalarNode {
		o.totalMemory, err = e.ranges(amount.MemorySize)
		return err
	}
	return e.each([]string{"total", "modules"}, func(e entry) (err error) {
		if e.key == "modules" {
			return o.readLines(moduleKind, e)
		}
		o.totalMemory, err = e.ranges(amount.MemorySize)
		return err
	})
}

func (o *order) readFirmware(e entry) (err error) {
	switch e.key {
	case "bios":
		o.firmware.bios, err = e.version()
		return err
	case "bmc":
		o.firmware.bmc, err = e.version()
		return err
	}
	return e.each(nil, func(ofModel entry) error {
		model, err := readModel(ofModel.key)
		if err != nil {
			return ofModel.errorf("%w", err)
		}
		least, err := ofModel.version()
		if err != nil {
			return err
		}
		o.firmware.ofParts = append(o.firmware.ofParts, partFirmware{kind: kindsByKey[e.key], model: model, version: *least})
		return nil
	})
}

func (e entry) version() (*version.Version, error) {
	text, err := e.text()
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSuffix(text, "+"), ">="))
	if !isVersion(text) {
		return nil, e.errorf("%s: %.60q is not a version; write the least one that will do, such as 2.10.2", e.key, text)
	}
	return new(version.Parse(text)), nil
}

var decimalComma = regexp.MustCompile(`^\d+,\d+$`)

// isVersion refuses what has no number to compare, and what looks like another test than "at least".
func isVersion(text string) bool {
	return strings.ContainsAny(text, "0123456789") && !strings.ContainsAny(text, "<>=*") && !decimalComma.MatchString(text)
}
