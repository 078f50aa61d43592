package pgtemp

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
)

// These lie below the ephemeral ports of Linux and macOS, so that no outgoing
// connection takes a server's port while it is stopped.
const firstPort, lastPort = 20000, 29999

// port is a TCP port that no other throwaway server, in any process, will
// choose. They agree on that by holding the UDP port of the same number.
type port struct {
	number  string
	unclaim func() // nil if there is no claim
}

func (p port) release() {
	if p.unclaim != nil {
		p.unclaim()
	}
}

// ClaimPort picks a loopback port that no server has, or will choose until release is called.
func ClaimPort(ctx context.Context) (number string, release func(), err error) {
	for range 50 {
		number = strconv.Itoa(firstPort + rand.IntN(lastPort-firstPort+1))
		addr := net.JoinHostPort(host, number)
		var claim net.PacketConn
		if claim, err = new(net.ListenConfig).ListenPacket(ctx, "udp", addr); err == nil {
			return number, func() { _ = claim.Close() }, nil
		}
	}
	return "", nil, noFreePort(err)
}

func (s *Server) launchOnFreePort(ctx context.Context) (err error) {
	for range 50 {
		s.port.release()
		if s.port.number, s.port.unclaim, err = ClaimPort(ctx); err != nil {
			return err
		}
		if err = s.launch(ctx); err == nil || !strings.Contains(s.Log(), "Address already in use") {
			return err
		}
	}
	return noFreePort(err)
}

func noFreePort(last error) error {
	return fmt.Errorf("found no free port from %d to %d on %s: %w", firstPort, lastPort, host, last)
}
