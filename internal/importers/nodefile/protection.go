package nodefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// restingStates are the provision states that a file may give. The others stand for work under way.
var restingStates = []node.ProvisionState{node.Enroll, node.Manageable, node.Available, node.Active}

// readProvisionState checks the provision state of a node's document, and puts it in lower case.
func readProvisionState(doc jsondoc.Object) error {
	given := doc["provision_state"]
	if given == nil || given == "" {
		return nil
	}
	state := strings.ToLower(strings.TrimSpace(fmt.Sprint(given)))
	if !slices.Contains(restingStates, node.ProvisionState(state)) {
		return fmt.Errorf("provision_state %.40q is not enroll, manageable, available or active; a machine in service is active", state)
	}
	doc["provision_state"] = state
	return nil
}

// These match normalised headings and cells.
var (
	stateHeading   = regexp.MustCompile(`stat(e|us)$|provision|life_?cycle`)
	inServiceValue = regexp.MustCompile(`^(active|deployed|provisioned|live|rescue|protected|retired|(in_?)?(service|use|prod|production|maintenance))$`)
	flagHeading    = regexp.MustCompile(`maint|protect|retire|in_?service|in_?use|production|deployed|provisioned|do_?not|locked|^(is_?)?active$`)
	otherStateName = regexp.MustCompile(`power|link|health|warranty|licen[cs]e|contract|support`)
)

// checkNote refuses a cell of an unknown column that seems meant to protect the machine,
// such as "active" under "Status". In extra it would protect nothing. name is the normalised heading.
func checkNote(name, cell string) error {
	isSet, _ := jsondoc.ParseBool(cell)
	isTicked := isSet || strings.EqualFold(cell, "x")
	saysInService := stateHeading.MatchString(name) && inServiceValue.MatchString(normalise(cell))
	isFlag := isTicked && flagHeading.MatchString(name)
	isInstance := strings.Contains(name, "instance") && node.IsUUID(cell)
	seemsProtective := saysInService || isFlag || isInstance
	if !seemsProtective || otherStateName.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%q in the column %s would only be a note, and not protect the machine; "+
		"use the column provision_state, maintenance, protected or instance_uuid, or rename this one extra.%[2]s", cell, name)
}
