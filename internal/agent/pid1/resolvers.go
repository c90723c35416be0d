//go:build linux

package pid1

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// resolverSource is a way to learn of name servers. They are tried in this order.
type resolverSource int

const (
	fromKernelParams resolverSource = iota
	fromDHCP4
	fromDHCP6
	fromRouter
)

// resolvers keeps resolv.conf.
type resolvers struct {
	file string

	mu      sync.Mutex
	trusted map[int]bool                        // the links that the inspection uses, by index
	servers map[int]map[resolverSource][]net.IP // by link index
}

func newResolvers(file string) *resolvers {
	return &resolvers{file: file, trusted: map[int]bool{}, servers: map[int]map[resolverSource][]net.IP{}}
}

// trust lets a link's name servers be used. The kernel hears routers on all links.
func (r *resolvers) trust(link int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trusted[link] = true
	if len(r.servers[link]) > 0 {
		r.write()
	}
}

// set replaces what one source has said on one link.
func (r *resolvers) set(source resolverSource, link int, servers []net.IP) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servers[link] == nil {
		r.servers[link] = map[resolverSource][]net.IP{}
	}
	r.servers[link][source] = servers
	r.write()
}

func (r *resolvers) write() {
	var lines []string
	for source := fromKernelParams; source <= fromRouter; source++ {
		for _, link := range slices.Sorted(maps.Keys(r.trusted)) {
			for _, server := range r.servers[link][source] {
				line := fmt.Sprintf("nameserver %s\n", server)
				if server.To4() == nil && server.IsLinkLocalUnicast() {
					line = fmt.Sprintf("nameserver %s%%%d\n", server, link)
				}
				if !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
	}
	if err := os.WriteFile(r.file, []byte(strings.Join(lines, "")), 0o644); err != nil {
		slog.Warn("host names cannot be looked up", "error", err)
	}
}

// followRouters takes name servers from router advertisements, which the kernel passes on unread, until ctx ends.
func (r *resolvers) followRouters(ctx context.Context) error {
	socket, err := nl.Subscribe(unix.NETLINK_ROUTE, unix.RTNLGRP_ND_USEROPT)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, socket.Close)
	go func() {
		for {
			messages, _, err := socket.Receive()
			if err != nil && !errors.Is(err, unix.ENOBUFS) { // That only says that some were lost.
				return
			}
			for _, message := range messages {
				if link, servers, found := advertisedServers(message.Data); found {
					r.set(fromRouter, link, servers)
				}
			}
		}
	}()
	return nil
}

// advertisedServers reads the kernel's struct nduseroptmsg, which one option of an advertisement follows.
func advertisedServers(message []byte) (link int, servers []net.IP, found bool) {
	const (
		headerLength       = 16
		optionHeaderLength = 8
		dnsServersOption   = 25
	)
	if len(message) < headerLength+optionHeaderLength {
		return 0, nil, false
	}
	option := message[headerLength:]
	length := 8 * int(option[1])
	if option[0] != dnsServersOption || length > len(option) {
		return 0, nil, false
	}
	isWithdrawn := binary.BigEndian.Uint32(option[4:]) == 0 // its lifetime
	for at := optionHeaderLength; at+net.IPv6len <= length && !isWithdrawn; at += net.IPv6len {
		servers = append(servers, slices.Clone(option[at:at+net.IPv6len]))
	}
	return int(binary.NativeEndian.Uint32(message[4:])), servers, true
}
