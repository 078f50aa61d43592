package harness

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/proxy"
)

// Proxy makes later relays and commands reach Postgres through a proxy.
func (w *World) Proxy() *proxy.Proxy {
	p, err := proxy.Start(w.Server.Addr())
	require.NoError(w.T, err)
	w.T.Cleanup(p.Close)
	w.Set("OUTBOX_DATABASE_URL=" + w.URLAt(p.Addr()))
	return p
}

// URLAt is the superuser's URL for the world's database, at another host:port.
func (w *World) URLAt(addr string) string {
	return strings.Replace(w.Server.URL(w.Database), w.Server.Addr(), addr, 1)
}
