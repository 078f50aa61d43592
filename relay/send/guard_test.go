package send

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
	"pgregory.net/rapid"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

var loopback = prefixes("127.0.0.1/32")

func TestOnlyPublicAddressesPass(t *testing.T) {
	for text := range strings.FieldsSeq(`0.0.0.0 0.1.2.3 10.255.255.255 100.64.0.0 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16
		169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.0.1 198.19.0.1 198.51.100.1 203.0.113.1
		224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
		100::1 2001::1 2001:db8::1 2001:db8::1%eth0 2002:a00:1::1 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1%eth0 fec0::1 ff02::1`) {
		require.ErrorContains(t, Network{}.Check(netip.MustParseAddr(text)), "OUTBOX_ALLOW_NETWORKS", text)
	}
	require.Error(t, Network{}.Check(netip.Addr{}))
	for text := range strings.FieldsSeq(`1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0
		192.0.1.1 198.20.0.0 223.255.255.255 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1 2001:200::1 2600::1`) {
		require.NoError(t, Network{}.Check(netip.MustParseAddr(text)), text)
	}
}

func TestAllowedRangesPassAndNoOthers(t *testing.T) {
	n := Network{Allow: prefixes("10.2.0.0/16", "fe80::/64", "64:ff9b::/96")}
	for text, want := range map[string]bool{
		"10.2.3.4": true, "::ffff:10.2.3.4": true, "fe80::1%eth0": true, "64:ff9b::10.2.3.4": true,
		"10.3.0.0": false, "fd00::1": false, "64:ff9b::10.3.0.0": false,
	} {
		require.Equal(t, want, n.Check(netip.MustParseAddr(text)) == nil, text)
	}
}

func TestAllowedRangesCanBeClosedToCustomers(t *testing.T) {
	inside, public := netip.MustParseAddr("::ffff:10.2.3.4"), netip.MustParseAddr("11.0.0.1")
	n := Network{Allow: prefixes("10.2.0.0/16")}
	require.NoError(t, n.CheckFor(true, inside))
	n.PortalPublicOnly = true
	require.ErrorContains(t, n.CheckFor(true, inside), "10.2.3.4 is not a public address, and OUTBOX_PORTAL_PUBLIC_ONLY")
	require.NoError(t, n.CheckFor(false, inside))
	require.NoError(t, n.CheckFor(true, public))
}

func TestEveryFormOfAnIPv4AddressHasItsVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(rapid.Byte(), 14, 14).Draw(t, "bytes")
		b[0] = rapid.SampledFrom([]byte{b[0], 10, 100, 127, 172}).Draw(t, "first")
		v4 := netip.AddrFrom4([4]byte(b))
		n := Network{Allow: prefixes("10.0.0.0/9")}
		for _, form := range []netip.Addr{
			netip.AddrFrom16(v4.As16()), netip.MustParseAddr("64:ff9b::" + v4.String()), netip.AddrFrom16([16]byte(append([]byte{0x20, 0x02}, b...))),
		} {
			require.Equal(t, n.Check(v4), n.Check(form), form)
		}
	})
}

// clientOn returns a client for which every name is 127.0.0.1.
func clientOn(t *testing.T, n Network) *Client {
	c := NewClient(Options{Network: n, UserAgent: "outbox-relay/test", MaxInFlight: 8})
	c.dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go answerWithLoopback(far)
		return near, nil
	}}
	t.Cleanup(c.Close)
	return c
}

func answerWithLoopback(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	var size uint16
	_ = binary.Read(conn, binary.BigEndian, &size)
	query, _ := io.ReadAll(io.LimitReader(conn, int64(size)))
	var m dnsmessage.Message
	if m.Unpack(query) != nil {
		return
	}
	m.Response, m.Authoritative = true, true
	if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
		m.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	answer, _ := m.Pack()
	_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
}

// named gives a test server's URL a name in place of its address.
func named(url string) string { return strings.Replace(url, "127.0.0.1", "receiver.test", 1) }

func sendTo(t *testing.T, c *Client, stored bool, s endpoint.Settings) Result {
	t.Helper()
	s.Secret = testSecret
	ep, err := endpoint.New("test", s)
	require.NoError(t, err)
	ep.Stored = stored
	return sender{c, ep}.send(testEvent())
}

func TestGuardIsNotBlamedForAReceiverThatIsDown(t *testing.T) {
	down := serve(t, func(http.ResponseWriter, *http.Request) {})
	down.Close()
	result := sendTo(t, clientOn(t, Network{Allow: loopback}), true, endpoint.Settings{URL: named(down.URL)})
	require.Contains(t, result.Error, "check that the receiver is running")
}

func TestStoredEndpointIsCheckedAtTheAddressDialled(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) }).URL
	closed, allowing := clientOn(t, Network{}), clientOn(t, Network{Allow: loopback})
	for _, url := range []string{url, named(url), strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		s := endpoint.Settings{URL: url}
		// The default endpoint leaves a connection in the pool.
		require.Empty(t, sendTo(t, closed, false, s).Error)
		result := sendTo(t, closed, true, s)
		require.Regexp(t, "^127.0.0.1 is not a public address.*OUTBOX_ALLOW_NETWORKS$", result.Error)
		require.False(t, result.Permanent)
		require.Empty(t, sendTo(t, allowing, true, s).Error)
		require.EqualValues(t, 2, requests.Swap(0))
	}
}
