package store

import (
	"crypto/sha256"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Digest stands for the id, key or tenant that was erased. Stored rows depend on how it is made.
type Digest [sha256.Size]byte

// DigestOf hashes a value of the field "id", "key" or "tenant".
func DigestOf(field, value string) Digest { return sha256.Sum256([]byte(field + ":" + value)) }

// Digests are those under which an event may have been erased.
func Digests(e *event.Event) [3]Digest {
	return [...]Digest{DigestOf("id", e.ID), DigestOf("key", e.Key), DigestOf("tenant", e.Tenant)}
}

// Erasure covers the events with its digest that were committed before LSN, or by a transaction below XID.
type Erasure struct {
	Digest Digest
	LSN    pglogrepl.LSN
	XID    int64
}

func scanErasure(row pgx.CollectableRow) (e Erasure, err error) {
	var digest []byte
	err = row.Scan(&digest, &e.LSN, &e.XID)
	copy(e.Digest[:], digest)
	return e, err
}
