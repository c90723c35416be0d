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
)

// denyChain names the chain of a page. iptables leaves six characters for it.
func denyChain(page int) string {
	if page == 0 {
		return "-deny"
	}
	return fmt.Sprint("-d", page+1)
}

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

// enterFromInput puts a rule first in INPUT.
func (s *script) enterFromInput(rule []string) {
	fmt.Fprintf(&s.rules, "-I INPUT 1 %s\n", strings.Join(rule, " "))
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
func (s *script) allow(state State, pageCount int) {
	s.reset(hostsChain)
	s.add(hostsChain, s.jumpTo(allowChain))
	for page := range pageCount {
		s.add(hostsChain, s.jumpTo(denyChain(page)))
	}
	if state.ServeUnknown {
		s.add(hostsChain, "-j ACCEPT")
	}
	s.reset(allowChain)
	s.macRules(allowChain, state.Allow, "ACCEPT")
}

// deny writes to the chain of a page of known machines.
func (s *script) deny(page int, change pageChange) {
	if change.rewrite {
		s.reset(denyChain(page))
	}
	s.macRules(denyChain(page), change.macs, "DROP")
}

// remove deletes a chain that no rule jumps to.
func (s *script) remove(chain string) {
	s.reset(chain)
	fmt.Fprintf(&s.rules, "-X %s%s\n", s.prefix, chain)
}

// denyScripts returns scripts of at most a page's worth of rules each. There is always one, to which the caller may add.
func denyScripts(prefix string, changes []pageChange) []*script {
	scripts := []*script{{prefix: prefix}}
	room := pageSize
	for page, change := range changes {
		if len(change.macs) > room {
			scripts = append(scripts, &script{prefix: prefix})
			room = pageSize
		}
		scripts[len(scripts)-1].deny(page, change)
		room -= len(change.macs)
	}
	return scripts
}
