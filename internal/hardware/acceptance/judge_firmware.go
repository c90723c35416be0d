package acceptance

import (
	"fmt"

	"muster/internal/hardware/acceptance/version"
	"muster/internal/node/finding"
)

const bmcPart = "BMC"

func (j orderJudge) judgeFirmware() {
	wanted := j.order.firmware
	if wanted.bios != nil {
		j.judgeVersion(finding.Finding{Part: "BIOS"}, j.hardware.BIOS, *wanted.bios)
	}
	if wanted.bmc != nil {
		j.judgeVersion(finding.Finding{Part: bmcPart}, j.hardware.BMCFirmware, *wanted.bmc)
	}
	for _, least := range wanted.ofParts {
		j.judgePartFirmware(least)
	}
}

func (j orderJudge) judgePartFirmware(least partFirmware) {
	list := j.lists[least.kind]
	type card struct{ slot, firmware string }
	judged := map[card]bool{}
	someFit, someUntold := false, false
	for _, p := range list.parts {
		fit := least.model.fit(p)
		someFit = someFit || fit == fits
		someUntold = someUntold || fit == untold
		// The ports of a card run one firmware.
		if fit != fits || least.kind == nicKind && judged[card{p.Slot, p.Firmware}] {
			continue
		}
		judged[card{p.Slot, p.Firmware}] = true
		j.judgeVersion(least.kind.about(p, OldFirmware), p.Firmware, least.version)
	}
	if !list.measured || someUntold && !someFit {
		j.gap(firmwareSection, least.kind.noun+" "+least.model.text, "it was not measured which "+least.kind.noun+"s are of this model")
	}
}

// judgeVersion completes and adds a finding if a version is too old.
func (j orderJudge) judgeVersion(f finding.Finding, text string, least version.Version) {
	if text == "" {
		j.gap(firmwareSection, f.Part, "its version was not measured")
		return
	}
	if text == least.Text { // as it is for nearly every part, and parsing is slow
		return
	}
	found := version.Parse(text)
	reaches, isComparable := found.Reaches(least)
	switch {
	case reaches:
	case !isComparable || f.Part == bmcPart && found.Abbreviates(least):
		j.gap(firmwareSection, f.Part, fmt.Sprintf("its version is given as %s, which cannot be compared with %s", text, least.Text))
	default:
		f.Check = OldFirmware
		f.Expected = least.Text + " or later"
		f.Found = text
		f.Summary = fmt.Sprintf("runs version %s, and needs %s", text, f.Expected)
		j.add(f)
	}
}
