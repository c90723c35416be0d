package acceptance

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/acceptance/cableplan"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// cableJudge compares one node's NICs with its planned cables.
type cableJudge struct {
	plan   *cableplan.Plan
	row    summary.Row
	nics   List[NIC]
	result *Result

	planned   map[string]bool // the MACs of the NICs that a cable names
	unplugged []string        // the MACs of those among them that have no link
}

func judgeCables(plan *cableplan.Plan, s Subject, result *Result) *cableJudge {
	j := &cableJudge{plan: plan, row: s.Row, nics: s.Hardware.NICs, result: result, planned: map[string]bool{}}
	cables := plan.Of(s.Row.Name, s.Row.UUID)
	j.nics.Items = slices.SortedFunc(slices.Values(j.nics.Items), func(a, b NIC) int { return cmp.Compare(a.MAC, b.MAC) })
	nics := make([]*NIC, len(cables))
	for i, c := range cables {
		if nics[i] = j.nicOf(c); nics[i] != nil {
			j.planned[nics[i].MAC] = true
		}
	}
	for i, c := range cables {
		result.Files = append(result.Files, c.File)
		switch {
		case nics[i] == nil && isOfBMC(c, s.Hardware):
			// No report tells what the BMC's own port hears.
		case nics[i] == nil && c.Untraceable != "":
			j.gap(c.NIC, c.Untraceable)
		case nics[i] == nil:
			j.judgeUnknownNIC(c)
		default:
			j.judge(c, nics[i])
		}
	}
	return j
}

var (
	bmcPort    = regexp.MustCompile(`(?i)^(i?bmc|ipmi|ilom?|i?drac|xcc|imm|c?imc|irmc|oob|mgm?t|management)([-_ ]?(\d+|lan|port))?$`)
	portInSlot = regexp.MustCompile(`(?i)^(.*\d)\s*(?:[/:.,-]\s*(?:port|p)?|port|p)\s*(\d{1,2})$`)
)

func isOfBMC(c *cableplan.Cable, h Hardware) bool {
	return bmcPort.MatchString(c.NIC) || h.BMCMAC != "" && plannedMAC(c) == h.BMCMAC
}

func plannedMAC(c *cableplan.Cable) string {
	mac, _ := node.ParseMAC(c.NIC)
	return cmp.Or(c.MAC, mac)
}

func (j *cableJudge) find(is func(*NIC) bool) *NIC {
	for i := range j.nics.Items {
		if is(&j.nics.Items[i]) {
			return &j.nics.Items[i]
		}
	}
	return nil
}

// nicOf returns the NIC that a cable names by its MAC, its name or its slot, or nil.
func (j *cableJudge) nicOf(c *cableplan.Cable) *NIC {
	mac := plannedMAC(c)
	isNamed := func(name string) bool { return strings.EqualFold(name, c.NIC) }
	named := cmp.Or(
		j.find(func(n *NIC) bool { return mac != "" && n.MAC == mac }),
		j.find(func(n *NIC) bool { return isNamed(n.Name) }),
		j.find(func(n *NIC) bool { return slices.ContainsFunc(n.Aliases, isNamed) }),
	)
	if named != nil {
		return named
	}
	// A slot alone stands for whichever of its ports has the cable.
	key := slotKey(c.NIC)
	inSlot := func(n *NIC) bool { return n.Slot != "" && slotKey(n.Slot) == key }
	named = cmp.Or(
		j.find(func(n *NIC) bool { return inSlot(n) && placeFit(c, n.Neighbour) == fits }),
		j.find(func(n *NIC) bool { return inSlot(n) && n.Link == Up }),
		j.find(inSlot),
	)
	match := portInSlot.FindStringSubmatch(c.NIC)
	if named != nil || match == nil {
		return named
	}
	key = slotKey(match[1])
	port, _ := strconv.Atoi(match[2]) // The pattern allows only two digits.
	return j.find(func(n *NIC) bool { return inSlot(n) && n.SlotPort == port })
}

// inPortOf returns a NIC that no cable names, and that hears this cable's port; or nil.
func (j *cableJudge) inPortOf(c *cableplan.Cable) *NIC {
	return j.find(func(n *NIC) bool { return !j.planned[n.MAC] && placeFit(c, n.Neighbour) == fits })
}

func (j *cableJudge) gap(nic, reason string) { j.result.addGap(cablingGap, "NIC "+nic, reason) }

func (j *cableJudge) add(f finding.Finding) {
	f.Kind = finding.Cabling
	f.Severity = cmp.Or(f.Severity, finding.Fail)
	j.result.Findings = append(j.result.Findings, f)
}

func (j *cableJudge) judgeUnknownNIC(c *cableplan.Cable) {
	other := j.inPortOf(c)
	switch {
	case other != nil:
		j.gap(c.NIC, fmt.Sprintf("no NIC is known by this name, but %s (%s) is in %s; name that in the plan", other.Name, other.MAC, c.Place()))
	case !j.nics.Measured:
		j.gap(c.NIC, "the NICs were not measured, or not all of them")
	case j.nics.FromBMC:
		j.gap(c.NIC, "the BMC shows no NIC by this name; name it by its MAC, or inspect with the ramdisk")
	default:
		j.add(finding.Finding{
			Check: UnknownNIC, Part: "NIC " + c.NIC, Expected: c.Place(), Found: "no such NIC",
			Summary: fmt.Sprintf("is planned for %s, and the server has no such NIC", c.Place()),
		})
	}
}

func (j *cableJudge) judge(c *cableplan.Cable, nic *NIC) {
	name := cmp.Or(nic.Name, nic.MAC)
	f := finding.Finding{Part: "NIC " + name, Slot: nic.Slot, Serial: nic.MAC, Expected: c.Place()}
	switch {
	case nic.Link == Down:
		j.unplugged = append(j.unplugged, nic.MAC)
		j.add(j.withoutLink(f, c))
	case c.Untraceable != "":
		j.gap(name, c.Untraceable)
	case nic.Silent:
		// The cable may well be right.
		f.Severity = finding.Warn
		f.Check = NoNeighbour
		f.Found = "a link, but no LLDP"
		f.Summary = "has a link but hears no switch, so it is not known to be in " + c.Place()
		j.add(f)
	case !nic.Neighbour.isHeard():
		j.gap(name, j.whyUnheard(nic))
	default:
		switch placeFit(c, nic.Neighbour) {
		case differs:
			j.add(j.inWrongPort(f, c, nic.Neighbour))
		case untold:
			j.gap(name, fmt.Sprintf("the switch names its port %s, which cannot be compared with %s", nic.Neighbour.place(), c.Place()))
		}
	}
}

func (j *cableJudge) whyUnheard(nic *NIC) string {
	switch {
	case nic.Medium != "":
		return "its link is " + nic.Medium + ", which carries no LLDP"
	case j.nics.FromBMC:
		return "the BMC does not tell which switch it hears"
	case nic.Link == "":
		return "neither its link nor a switch was measured"
	}
	return "no NIC of the server heard a switch; LLDP is off, or the ramdisk does not collect it"
}

func (j *cableJudge) withoutLink(f finding.Finding, c *cableplan.Cable) finding.Finding {
	if other := j.inPortOf(c); other != nil {
		f.Check = WrongNIC
		f.Found = "the cable is in " + other.MAC
		f.Summary = fmt.Sprintf("has no link: its cable from %s is in %s", c.Place(), cmp.Or(other.Name, other.MAC))
		return f
	}
	f.Check = NoLink
	f.Found = "no link"
	f.Summary = "has no link, and belongs in " + c.Place()
	return f
}

func (j *cableJudge) inWrongPort(f finding.Finding, c *cableplan.Cable, heard Neighbour) finding.Finding {
	f.Check = WrongPort
	f.Found = heard.place()
	where := f.Found
	if owner := j.ownerOf(heard); owner != nil {
		f.Found = owner.Place() // In the plan's spelling, so that NameSwaps can compare the two ends.
		f.OtherNode = j.nameOfNode(owner.Node, c.Node)
		where = fmt.Sprintf("%s, which is planned for %s %s", f.Found, f.OtherNode, owner.NIC)
	}
	f.Summary = fmt.Sprintf("is in %s, and belongs in %s", where, f.Expected)
	return f
}

// ownerOf returns the cable that belongs in the port which a NIC hears, or nil.
func (j *cableJudge) ownerOf(heard Neighbour) *cableplan.Cable {
	for _, name := range []string{heard.Switch, heard.SwitchID} {
		for _, port := range []string{heard.Port, heard.OtherPort} {
			if c := j.plan.At(name, cableplan.ParsePort(port)); c != nil && placeFit(c, heard) == fits {
				return c
			}
		}
	}
	return nil
}

// nameOfNode guesses what Muster calls another node of the plan, from how this node's name differs from the plan's.
func (j *cableJudge) nameOfNode(other, own string) string {
	name := j.row.Name
	if cableplan.SameHost(other, own) {
		return j.row.Label()
	}
	if name == own || !cableplan.SameHost(name, own) {
		return other
	}
	switch name {
	case strings.ToLower(name):
		other = strings.ToLower(other)
	case strings.ToUpper(name):
		other = strings.ToUpper(other)
	}
	host, _, hasDomain := strings.Cut(other, ".")
	_, domain, hasOwnDomain := strings.Cut(name, ".")
	switch {
	case !hasOwnDomain:
		return host
	case !hasDomain:
		return host + "." + domain
	}
	return other
}

func (n Neighbour) place() string { return joinKnown(" ", n.Switch, n.Port) }

// placeFit compares the switch port that a NIC hears with the planned one.
func placeFit(c *cableplan.Cable, heard Neighbour) fit {
	if !heard.isHeard() {
		return untold
	}
	return max(switchFit(c.Switch, heard), portFit(c.ParsedPort(), heard))
}

func switchFit(planned string, heard Neighbour) fit {
	if cableplan.SameHost(planned, heard.Switch) || cableplan.SameHost(planned, heard.SwitchID) {
		return fits
	}
	// A name says nothing of an address, nor a MAC of an IP address.
	_, plansMAC := node.ParseMAC(planned)
	_, hearsMAC := node.ParseMAC(heard.SwitchID)
	if cableplan.IsAddress(planned) {
		return fitIf(plansMAC == hearsMAC && cableplan.IsAddress(heard.SwitchID), false)
	}
	return fitIf(!cableplan.IsAddress(heard.Switch), false)
}

func portFit(planned cableplan.Port, heard Neighbour) fit {
	port, other := cableplan.ParsePort(heard.Port), cableplan.ParsePort(heard.OtherPort)
	// Beside a name, a bare number is the switch's index, and Ethernet7 is not index 7.
	otherCounts := !isIndex(heard.OtherPort) || planned.Form() == cableplan.Number
	if planned.Is(port) || otherCounts && planned.Is(other) {
		return fits
	}
	if planned.Form() == cableplan.MAC {
		return fitIf(port.Form() == cableplan.MAC || other.Form() == cableplan.MAC, false)
	}
	isOpaque := heard.Port == "" || port.Form() == cableplan.MAC || isIndex(heard.Port) && !planned.IsPlainNumber()
	return fitIf(!isOpaque, false)
}
