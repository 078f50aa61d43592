package harness

import (
	"slices"
	"strings"
)

// EncryptionKey seals the stored endpoints of every world.
const EncryptionKey = "aGFybmVzcy1lbmNyeXB0aW9uLWtleS0wMTIzNDU2Nzg="

// AllowStored lets later relays and commands open stored endpoints, and reach them on loopback.
func (w *World) AllowStored() {
	w.Set("OUTBOX_ENCRYPTION_KEY="+EncryptionKey, "OUTBOX_ALLOW_NETWORKS=127.0.0.0/8")
}

// OnlyStored is AllowStored without the default endpoint.
func (w *World) OnlyStored() {
	w.AllowStored()
	w.Set("OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET=")
}

// AddEndpoint stores an endpoint with a receiver of its own. It is for all
// tenants unless the flags name one. Call AllowStored or OnlyStored first.
func (w *World) AddEndpoint(name string, flags ...string) *Receiver {
	w.T.Helper()
	r := NewReceiver(w.T)
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--tenant") }) {
		flags = slices.Concat(flags, []string{"--all-tenants"})
	}
	w.Must(slices.Concat([]string{"endpoints", "add", name, "--url", r.URL, "--secret", Secret}, flags)...)
	return r
}

// InsertFor commits one event of this tenant and type for each id, in one transaction.
func (w *World) InsertFor(tenant, eventType string, ids ...string) {
	w.T.Helper()
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, payload) SELECT id, $2, $1, '{}' FROM unnest($3::text[]) id`, tenant, eventType, ids)
}
