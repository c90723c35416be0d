package acceptance

import (
	"fmt"
	"slices"

	"muster/internal/hardware/acceptance/amount"
	"muster/internal/node/finding"
)

// orderJudge compares one node with one order.
type orderJudge struct {
	order    *order
	hardware Hardware
	lists    map[*partKind]partList
	result   *Result
}

func (j orderJudge) judge() {
	j.judgeCPU()
	ofModules := j.judgeParts(moduleKind)
	j.judgeTotalMemory(ofModules)
	j.judgeParts(diskKind)
	j.judgeParts(nicKind)
	j.judgeParts(gpuKind)
	j.judgeFirmware()
}

// add gives a finding its kind and severity.
func (j orderJudge) add(f finding.Finding) {
	switch f.Check {
	case OldFirmware:
		f.Kind = finding.Firmware
	case SlowLink:
		f.Kind = finding.Cabling
	default:
		f.Kind = finding.Hardware
	}
	f.Severity = finding.Fail
	if j.order.warns[f.Check] {
		f.Severity = finding.Warn
	}
	j.result.Findings = append(j.result.Findings, f)
}

func (j orderJudge) gap(section, part, reason string) {
	j.result.addGap(gapCheck(section), part, reason)
}

// isOtherSource reports whether a section was written from one source's view, and the node has only the other's.
func (j orderJudge) isOtherSource(section string, fromBMC bool) bool {
	source, isStated := j.order.measuredBy[section]
	return isStated && (source == bmcSource) != fromBMC
}

// otherSourceReason explains why a difference is no finding.
func (j orderJudge) otherSourceReason(section, difference string) string {
	return fmt.Sprintf("%s, but %s was written from what a %s shows; inspect by that method, or take %s out of measured_by",
		difference, j.order.file, sourceNames[j.order.measuredBy[section]], section)
}

func anyHas(ranges []amount.Range, value int64) bool {
	return slices.ContainsFunc(ranges, func(r amount.Range) bool { return r.Has(value) })
}

func allAbove(ranges []amount.Range, value int64) bool {
	return !slices.ContainsFunc(ranges, func(r amount.Range) bool { return r.Min <= value })
}

// judgeCPU gives at most one finding, as a CPU that is missing or another changes the threads too.
func (j orderJudge) judgeCPU() {
	wanted, cpu := j.order.cpu, j.hardware.CPU
	var findings []finding.Finding
	judgeCount := func(noun string, ranges []amount.Range, found int, fewer, more finding.Check) {
		switch {
		case ranges == nil || found > 0 && anyHas(ranges, int64(found)):
		case found == 0:
			j.gap(cpuSection, "CPU", "the number of "+noun+" was not measured")
		default:
			f := finding.Finding{Check: more, Part: "the server", Expected: rangesText(ranges) + " " + noun, Found: fmt.Sprint(found)}
			if allAbove(ranges, int64(found)) {
				f.Check = fewer
			}
			f.Summary = fmt.Sprintf("should have %s, and has %d", f.Expected, found)
			findings = append(findings, f)
		}
	}
	judgeCount("CPUs", wanted.sockets, cpu.Sockets, MissingCPU, ExtraCPU)
	if f, isDifferent := j.judgeCPUModel(); isDifferent {
		findings = append(findings, f)
	}
	judgeCount("threads", wanted.threads, cpu.Threads, DifferentThreads, DifferentThreads)
	if len(findings) > 0 {
		// One that only warns must not hide one that fails.
		j.add(findings[max(0, slices.IndexFunc(findings, func(f finding.Finding) bool { return !j.order.warns[f.Check] }))])
	}
}

func (j orderJudge) judgeCPUModel() (f finding.Finding, isDifferent bool) {
	wanted := line{models: j.order.cpu.models}
	name := j.hardware.CPU.Model
	switch fit := wanted.compare(cpuPart(name)).worst(); {
	case fit == untold:
		j.gap(cpuSection, "CPU", "its model was not measured")
	case fit == differs && j.isOtherSource(cpuSection, j.hardware.CPU.FromBMC):
		j.gap(cpuSection, "CPU", j.otherSourceReason(cpuSection, "it is named "+name))
	case fit == differs:
		f = finding.Finding{Check: DifferentCPU, Part: "CPU", Expected: wanted.modelsText(), Found: name}
		f.Summary = fmt.Sprintf("is %s, and should be %s", f.Found, f.Expected)
		return f, true
	}
	return f, false
}

// judgeTotalMemory says nothing that the findings of the modules explain.
func (j orderJudge) judgeTotalMemory(ofModules []finding.Finding) {
	wanted, found := j.order.totalMemory, j.hardware.MemoryMB
	if wanted == nil || found > 0 && anyHas(wanted, found) {
		return
	}
	if found == 0 {
		j.gap(memorySection, "memory", "its total was not measured")
		return
	}
	f := finding.Finding{Check: ExtraMemory, Part: "memory", Expected: rangesText(wanted), Found: memoryText(found)}
	if allAbove(wanted, found) {
		f.Check = MissingMemory
	}
	explains := func(other finding.Finding) bool {
		isAsBad := j.order.warns[f.Check] || !j.order.warns[other.Check]
		return other.Check == f.Check || other.Check == DifferentMemory && isAsBad
	}
	if !slices.ContainsFunc(ofModules, explains) {
		f.Summary = fmt.Sprintf("is %s in all, and should be %s", f.Found, f.Expected)
		j.add(f)
	}
}
