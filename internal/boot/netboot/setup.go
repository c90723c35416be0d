package netboot

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/boot/ramdisk"
	"muster/internal/config"
)

// Problems are all that keeps a host from booting machines. Each says what to do about it.
type Problems []error

func (p Problems) Error() string {
	text := "cannot boot machines from this host:"
	for _, problem := range p {
		text += "\n  - " + problem.Error()
	}
	return text
}

// setup is what a server starts from.
type setup struct {
	settings config.Netboot
	link     link
	pools    []config.Pool // none for a proxy
	ports    ports
	loaders  loaders
}

// CheckNetwork tries the interface, the pools, the ports and the right to open them.
func CheckNetwork(settings config.Config) Problems {
	s := setup{settings: settings.Netboot}
	problems := s.openNetwork(settings.PXEFilter.Interface)
	s.ports.close()
	return problems
}

// prepare goes on after a problem, so that one start shows them all.
func prepare(settings config.Config) (setup, Problems) {
	s := setup{settings: settings.Netboot}
	problems := s.openNetwork(settings.PXEFilter.Interface)
	if err := s.openFiles(settings.Boot); err != nil {
		problems = append(problems, err)
	}
	if len(problems) > 0 {
		s.ports.close()
	}
	return s, problems
}

func (s *setup) openNetwork(name string) (problems Problems) {
	var err error
	s.link, err = findLink(name, s.settings.Address)
	if err != nil {
		return Problems{err}
	}
	s.ports, problems = openPorts(s.link, s.settings)
	if s.settings.IsProxy() {
		return problems
	}
	s.pools, err = s.link.pools(s.settings)
	if err != nil {
		problems = append(problems, err)
	}
	return problems
}

func (s *setup) openFiles(boot config.Boot) error {
	if boot.Dir == "" {
		return errors.New("there are no boot files; make them with `muster ramdisk build --dir /var/lib/muster/boot`, and set boot.dir to that directory")
	}
	dir, err := ramdisk.Open(boot.Dir)
	if err != nil {
		return err
	}
	s.loaders = loaders{dir: dir, boot: boot, settings: s.settings, address: s.link.prefix.Addr()}
	if ways, gaps := s.loaders.offered(); len(ways) == 0 {
		return fmt.Errorf("there is no boot loader. %s", strings.Join(gaps, ". "))
	}
	return nil
}
