package redfish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
)

// maxAccountsRead is how many accounts are read to find our own.
const maxAccountsRead = 16

// readOnlyRoles may not change the power. What a role of another name may do is the vendor's to say.
var readOnlyRoles = []string{"ReadOnly", "NoAccess", "None"}

func (s *session) Check(ctx context.Context) (model string, problems []protocol.Problem) {
	resources, err := s.readBootResources(ctx)
	if err != nil {
		return "", []protocol.Problem{protocol.ProblemOf(err)}
	}
	findings := []error{s.checkRole(ctx), s.checkOverride(resources.inOrder()[0].Boot)}
	if s.bootsMedia { // The ISO starts with Secure Boot on.
		findings = append(findings, s.checkMedia(ctx, resources))
	} else {
		findings = append(findings, s.checkSecureBoot(ctx, resources.system.SecureBoot.Path))
	}
	for _, err := range findings {
		if err != nil {
			problems = append(problems, protocol.ProblemOf(err))
		}
	}
	return s.client.quote(resources.system.Model), problems
}

func (s *session) checkOverride(boot bootOverride) error {
	device, source := protocol.PXE, "the network"
	if s.bootsMedia {
		device, source = protocol.CDROM, "a CD"
	}
	_, allowed := boot.targetFor(device)
	switch {
	case !boot.exists():
		return s.noBootOverride("has no boot override")
	case !allowed:
		return s.noBootOverride("cannot be told to boot from " + source + ", only from " + s.client.quote(strings.Join(boot.AllowedTargets, ", ")))
	}
	return nil
}

// checkSecureBoot passes a state that cannot be read, as a boot does not need to read it.
func (s *session) checkSecureBoot(ctx context.Context, path string) error {
	var state struct{ SecureBootEnable bool }
	if !s.tryGet(ctx, path, &state) || !state.SecureBootEnable {
		return nil
	}
	return protocol.SecureBoot.Mark(fmt.Errorf(
		"the system at %s has Secure Boot on, so an unsigned iPXE or kernel will not start; turn it off, or serve signed ones, as muster netboot and virtual media do", s.root.Host))
}

// checkRole tells what only a write would otherwise show: that the account may only read.
func (s *session) checkRole(ctx context.Context) error {
	roles := s.roles
	if len(roles) == 0 {
		roles = []string{s.readRole(ctx)}
	}
	mayWrite := func(role string) bool { return !slices.Contains(readOnlyRoles, role) }
	if slices.ContainsFunc(roles, mayWrite) {
		return nil
	}
	return protocol.Privilege.Mark(fmt.Errorf(
		"on the BMC at %s, the account in driver_info.redfish_username has the role %s, and cannot boot the machine; give it the role Operator",
		s.root.Host, roles[0]))
}

// readRole returns the role of our account, or "" if the BMC does not tell.
func (s *session) readRole(ctx context.Context) string {
	var service struct{ Accounts link }
	if s.username == "" || !s.tryGet(ctx, s.service.AccountService.Path, &service) || service.Accounts.Path == "" {
		return ""
	}
	accounts, _ := s.members(ctx, service.Accounts.Path) // Many accounts may not list the others.
	for _, path := range accounts[:min(len(accounts), maxAccountsRead)] {
		var account struct{ UserName, RoleID string }
		_, err := s.client.get(ctx, path, &account)
		if err != nil && statusOf(err) == 0 {
			break // The BMC has stopped answering.
		}
		if account.UserName == s.username {
			return account.RoleID
		}
	}
	return ""
}

// tryGet reads a resource that the BMC need not have, and reports whether it could.
func (s *session) tryGet(ctx context.Context, path string, into any) bool {
	if path == "" {
		return false
	}
	_, err := s.client.get(ctx, path, into)
	return err == nil
}
