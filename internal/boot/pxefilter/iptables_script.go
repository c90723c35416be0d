package pxefilter

import (
	"fmt"
	"strings"
	"time"
)

// What follows the configured name in the names of the chains.
const (
	entryChain = ""
	leaseChain = "-lease"
	hostsChain = "-hosts"
	allowChain = "-allow"
	denyChain  = "-deny"
)

// script is input for iptables-restore --noflush.
type script struct {
	prefix string          // the configured chain name
	chains strings.Builder // declarations, which must come first
	rules  strings.Builder
}

func (s *script) empty() bool { return s.chains.Len()+s.rules.Len() == 0 }

// reset creates a chain, or empties it.
func (s *script) reset(chain string) { fmt.Fprintf(&s.chains, ":%s%s - [0:0]\n", s.prefix, chain) }

func (s *script) add(chain, rule string) {
	fmt.Fprintf(&s.rules, "-A %s%s %s\n", s.prefix, chain, rule)
}

func (s *script) jumpTo(chain string) string { return "-j " + s.prefix + chain }

func (s *script) macRules(chain string, macs []string, target string) {
	for _, mac := range macs {
		s.add(chain, "-m mac --mac-source "+mac+" -j "+target)
	}
}

// lease writes the chains that pass packets on to the hosts chain until a time. Zero passes none.
func (s *script) lease(until time.Time) {
	s.reset(entryChain)
	s.add(entryChain, s.jumpTo(leaseChain))
	s.add(entryChain, "-j DROP")
	s.reset(leaseChain)
	if !until.IsZero() {
		s.add(leaseChain, "-m time --datestop "+until.UTC().Format("2006-01-02T15:04:05")+" "+s.jumpTo(hostsChain))
	}
}

// allow writes the hosts chain, and the chain of the machines under inspection.
func (s *script) allow(state State) {
	s.reset(hostsChain)
	s.add(hostsChain, s.jumpTo(allowChain))
	s.add(hostsChain, s.jumpTo(denyChain))
	if state.ServeUnknown {
		s.add(hostsChain, "-j ACCEPT")
	}
	s.reset(allowChain)
	s.macRules(allowChain, state.Allow, "ACCEPT")
}

// deny writes the chain of the known machines.
func (s *script) deny(state State) {
	s.reset(denyChain)
	s.macRules(denyChain, state.Known, "DROP")
}
