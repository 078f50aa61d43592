package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// decoder turns pgoutput messages into items.
type decoder struct {
	tables     []Table
	after      event.Position
	overlap    pglogrepl.LSN
	relations  map[uint32]*relation // nil for a table that is no outbox
	byteaTypes []uint32             // domains over bytea

	revisionPrefix string
	revision       int64

	// The transaction being read.
	open        bool
	xid         uint32
	committedAt time.Time
	position    event.Position
}

// relation is a table's layout at this point of the WAL, which may not be today's.
type relation struct {
	index       [fieldCount]int // -1: no such column
	payloadType uint32
	partitioned bool
}

// decode returns the message's item, if any, and the position that may be
// confirmed behind it: a transaction's commit record while inside it, so that
// the server would send it again, and its end once it is complete.
func (d *decoder) decode(data []byte) (Item, pglogrepl.LSN, error) {
	if len(data) > 0 && data[0] == byte(pglogrepl.MessageTypeInsert) {
		return d.insert(data)
	}
	message, err := pglogrepl.Parse(data)
	if err != nil {
		return Item{}, 0, fmt.Errorf("decode a pgoutput message: %w", err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		d.open, d.xid, d.committedAt, d.position = true, m.Xid, m.CommitTime, event.Position{LSN: m.FinalLSN}
	case *pglogrepl.CommitMessage:
		d.open = false
		return Item{}, m.TransactionEndLSN, nil
	case *pglogrepl.TypeMessage:
		// A domain is announced under its base type's name, and pg_catalog as no name.
		if m.Namespace == "" && m.Name == "bytea" && !slices.Contains(d.byteaTypes, m.DataType) {
			d.byteaTypes = append(d.byteaTypes, m.DataType)
		}
	case *pglogrepl.RelationMessage:
		d.relations[m.RelationID] = d.relate(m)
	case *pglogrepl.LogicalDecodingMessage:
		if m.Prefix == d.revisionPrefix {
			revision, _ := strconv.ParseInt(string(m.Content), 10, 64)
			d.revision = max(d.revision, revision)
		}
	}
	return Item{}, 0, nil
}

func (d *decoder) insert(message []byte) (Item, pglogrepl.LSN, error) {
	var room [16][]byte
	relationID, columns, err := parseInsert(message, room[:0])
	if err != nil {
		return Item{}, 0, fmt.Errorf("decode a pgoutput message: %w", err)
	}
	d.position.Ordinal++
	if r := d.relations[relationID]; r != nil && d.position.After(d.after) {
		return d.item(r, columns), d.position.LSN, nil
	}
	return Item{}, 0, nil
}

func (d *decoder) relate(m *pglogrepl.RelationMessage) *relation {
	// By name for a table that has since been recreated, by OID for one that was renamed.
	i := slices.IndexFunc(d.tables, func(t Table) bool {
		return t.OID == m.RelationID || t.Name == TableName{m.Namespace, m.RelationName}
	})
	if i < 0 {
		return nil
	}
	r := &relation{partitioned: d.tables[i].Partitioned}
	for f := range fieldCount {
		r.index[f] = d.tables[i].place(f, m.Columns)
	}
	if at := r.index[fieldPayload]; at >= 0 {
		if r.payloadType = m.Columns[at].DataType; slices.Contains(d.byteaTypes, r.payloadType) {
			r.payloadType = pgtype.ByteaOID
		}
	}
	return r
}

// place finds a field among streamed columns, or gives -1. A required column
// that had another name at this point of the WAL is known by its place, or the
// rows around a rename would be dead.
func (t *Table) place(f field, streamed []*pglogrepl.RelationMessageColumn) int {
	at := slices.IndexFunc(streamed, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == t.columns[f] })
	if at >= 0 || f >= fieldKey {
		return at
	}
	layout := strings.Split(t.layout, "\x00")
	for i, c := range streamed {
		if known := slices.Index(layout, c.Name); known >= 0 && known != i {
			return -1 // a column was dropped, so places say nothing
		}
	}
	if at = slices.Index(layout, t.columns[f]); at >= len(streamed) {
		return -1
	}
	return at
}

func (d *decoder) item(rel *relation, columns [][]byte) Item {
	r := row{payloadType: rel.payloadType}
	for f, at := range rel.index {
		if at >= 0 {
			r.values[f] = columns[at]
		}
	}
	e := r.event()
	e.CommittedMicros = d.committedAt.UnixMicro()
	// Judged by the database's clock, so that deliver_at = now() keeps its place even if ours is behind.
	if !e.DeliverAt.After(d.committedAt) {
		e.DeliverAt = time.Time{}
	}
	// An update that moves a row to another partition is streamed as an insert.
	return Item{Event: e, Position: d.position, XID: d.xid, MayRepeat: rel.partitioned || d.position.LSN < d.overlap}
}
