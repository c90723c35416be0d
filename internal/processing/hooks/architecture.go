package hooks

import (
	"regexp"
	"strings"
)

// architecture sets properties.cpu_arch.
var architecture = hook{name: "architecture", step: setArchitecture}

var architectureName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func setArchitecture(s *state) error {
	name := strings.TrimSpace(s.inventory.CPU.Architecture)
	switch {
	case name == "":
		s.warnings.Addf("cpu_arch was left as it is: the report has no cpu.architecture")
	case !architectureName.MatchString(name):
		s.warnings.Addf("cpu_arch was left as it is: %q is not the name of an architecture", printable(name))
	default:
		s.setProperty("cpu_arch", name)
	}
	return nil
}
