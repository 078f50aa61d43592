package send

import (
	"fmt"
	"net/netip"
	"slices"
)

// nonPublic follows IANA's registries of special-purpose addresses. IPv6 outside globalIPv6 is not public either.
var nonPublic = prefixes(
	"0.0.0.0/8",        // this network
	"10.0.0.0/8",       // private
	"100.64.0.0/10",    // carrier-grade NAT
	"127.0.0.0/8",      // loopback
	"168.63.129.16/32", // Azure's host services, which are inside every virtual network
	"169.254.0.0/16",   // link-local, with most clouds' metadata services
	"172.16.0.0/12",    // private
	"192.0.0.0/24",     // protocol assignments
	"192.0.2.0/24",     // documentation
	"192.88.99.0/24",   // 6to4 relays
	"192.168.0.0/16",   // private
	"198.18.0.0/15",    // benchmarking
	"198.51.100.0/24",  // documentation
	"203.0.113.0/24",   // documentation
	"224.0.0.0/3",      // multicast, reserved and broadcast
	"2001::/23",        // protocol assignments, with Teredo
	"2001:db8::/32",    // documentation
	"3fff::/20",        // documentation
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// Check fails for an address that a stored endpoint may not be sent to.
func (n Network) Check(addr netip.Addr) error {
	addr = destination(addr)
	contains := func(p netip.Prefix) bool { return p.Contains(addr) }
	public := (addr.Is4() || contains(globalIPv6)) && !slices.ContainsFunc(nonPublic, contains)
	if public || slices.ContainsFunc(n.Allow, contains) {
		return nil
	}
	return refusal{addr: addr}
}

// CheckFor is Check for an endpoint whose URL a customer may have entered.
func (n Network) CheckFor(tenantChosen bool, addr netip.Addr) error {
	if tenantChosen && n.PortalPublicOnly && (Network{}).Check(addr) != nil {
		return refusal{addr: destination(addr), tenantChosen: true}
	}
	return n.Check(addr)
}

// destination returns the IPv4 address that addr stands for, if any, and otherwise addr without its zone.
func destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	b := addr.As16()
	switch {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return addr
}

type refusal struct {
	addr         netip.Addr
	tenantChosen bool
}

func (r refusal) Error() string {
	if r.tenantChosen {
		return fmt.Sprintf("%s is not a public address, and OUTBOX_PORTAL_PUBLIC_ONLY allows no other in a URL that a customer entered: give the endpoint a public URL", r.addr)
	}
	return fmt.Sprintf("%s is not a public address: give the endpoint a public URL or, if the receiver is yours, add the address to OUTBOX_ALLOW_NETWORKS", r.addr)
}
