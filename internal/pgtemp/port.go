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
	number string
	claim  net.PacketConn
}

func (p port) release() {
	if p.claim != nil {
		_ = p.claim.Close()
	}
}

func (s *Server) launchOnFreePort(ctx context.Context) (err error) {
	for range 50 {
		s.port.release()
		s.port = port{number: strconv.Itoa(firstPort + rand.IntN(lastPort-firstPort+1))}
		if s.port.claim, err = new(net.ListenConfig).ListenPacket(ctx, "udp", s.Addr()); err != nil {
			continue
		}
		if err = s.launch(ctx); err == nil || !strings.Contains(s.Log(), "Address already in use") {
			return err
		}
	}
	return fmt.Errorf("found no free port from %d to %d on %s: %w", firstPort, lastPort, host, err)
}
