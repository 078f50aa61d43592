package relay

import (
	"context"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// examine compares the checkpoint with what Postgres has now, and starts a heal
// wherever the stream alone might miss something. The first start is one too.
func (t *term) examine(ctx context.Context) (err error) {
	st, cp := t.ledger.Store, &t.checkpoint
	if t.outbox, err = t.Outbox(ctx, st, *cp); err != nil {
		return err
	}
	if err := t.CheckStart(ctx, st, *cp, t.outbox); err != nil {
		return err
	}
	if t.publication, err = setup.Publish(ctx, st, t.outbox); err != nil {
		return err
	}
	slotName := source.SlotName(t.Schema, t.server.DatabaseOID)
	slot, err := source.InspectSlot(ctx, st.Pool(), slotName)
	if err != nil {
		return err
	}
	server, err := source.Inspect(ctx, st.Pool())
	if err != nil {
		return err
	}
	d := diagnose(*cp, found{slot, t.publication, t.outbox.Adoption.Table, t.conn.Timeline, server})
	if !d.heal && cp.Slot == slotName && cp.AdoptedColumns == t.outbox.Adoption.Columns {
		return nil
	}

	// The old slot goes first: after a crash here it is missing, which is noticed.
	if d.replaceSlot && slot.Exists {
		if err := t.conn.DropSlot(ctx, slotName); err != nil {
			return err
		}
	}
	var start store.Marks
	if t.Start == "now" {
		start = store.StartingAt(t.server.NextXID)
	}
	if cp.SystemID == "" {
		cp.Identity, cp.Environment = cp.Here, t.Environment
		if t.outbox.Adoption.Table == "" { // or else OUTBOX_START is about that table alone
			cp.Own = start
		}
	}
	if cp.Own.Horizon > server.NextXID {
		cp.Own, cp.Adopted = store.Marks{}, cp.Adopted.Renumbered(server.NextXID) // they count another history's transactions
	}
	if cp.AdoptedTable != t.outbox.Adoption.Table {
		cp.Adopted = start
	}
	cp.AdoptedTable, cp.AdoptedColumns = t.outbox.Adoption.Table, t.outbox.Adoption.Columns
	cp.Slot, cp.Timeline = slotName, t.conn.Timeline
	cp.PublicationOID, cp.Membership = t.publication.OID, t.publication.Membership
	if d.reason != "" {
		t.digest.Warn("healing: events are being recovered from the table, where deleted rows can't be", zap.String("reason", d.reason))
	}
	*cp, err = t.ledger.StartHeal(ctx, *cp, d.reason)
	return err
}

// found is what a new leader finds in Postgres.
type found struct {
	slot        source.Slot
	publication source.Publication
	adopted     string
	timeline    int32
	server      source.Server
}

type diagnosis struct {
	heal bool
	// A slot is kept where it can be, since it may hold rows that have been deleted since.
	replaceSlot bool
	reason      string // why there may be a gap; empty if there is no new one
}

func diagnose(cp store.Checkpoint, f found) diagnosis {
	replace := func(reason string) diagnosis { return diagnosis{heal: true, replaceSlot: true, reason: reason} }
	promoted, altered := f.timeline != cp.Timeline, f.publication.Membership != cp.Membership
	keep := func(reason string) diagnosis {
		return diagnosis{heal: true, replaceSlot: altered && f.server.MissesPublicationChanges(), reason: reason}
	}
	switch {
	case cp.Slot == "": // the first start, or the first after a claim
		return replace("")
	case !f.slot.Exists && cp.Healing: // a heal was stopped before it had made the slot
		return replace("")
	case !f.slot.Exists && promoted:
		return replace("a standby was promoted, and it has no replication slot")
	case !f.slot.Exists:
		return replace("the replication slot was dropped")
	case f.slot.Lost:
		return replace("the replication slot was invalidated, as happens past max_slot_wal_keep_size")
	case max(cp.Position.LSN, f.slot.Confirmed) > f.server.WAL:
		return replace("the saved position lies beyond the server's WAL")
	case cp.PublicationOID == 0: // the last leader's stream could go no further
		return replace("the slot's WAL was removed, or the publication was dropped")
	case f.publication.OID != cp.PublicationOID:
		// Postgres can't decode the WAL from the time when there was none.
		return replace("the publication was dropped")
	case promoted:
		// The slot may have passed a commit of ours that the standby never got.
		return keep("a standby was promoted")
	case cp.Released != 0 && f.slot.Confirmed > cp.Released:
		return keep("something else moved the replication slot, or made it anew")
	case f.adopted != cp.AdoptedTable:
		return keep("OUTBOX_TABLE has changed")
	case altered:
		return keep("the publication was altered, or an outbox table left it or was recreated")
	}
	return diagnosis{}
}
