package hooks

import (
	"regexp"
	"strings"
)

// architecture sets properties.cpu_arch.
var architecture = hook{name: "architecture", step: setArchitecture}

var architectureName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func setArchitecture(r *run) error {
	switch name := strings.TrimSpace(r.inventory.CPU.Architecture); {
	case name == "":
		r.warnings.Addf("cpu_arch was left as it is: the report has no cpu.architecture")
	case !architectureName.MatchString(name):
		r.warnings.Addf("cpu_arch was left as it is: %q is not the name of an architecture", plain(name))
	default:
		r.setProperty("cpu_arch", name)
	}
	return nil
}
