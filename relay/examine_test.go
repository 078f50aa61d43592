package relay

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// These are the cases that the server at hand can't produce.
func TestDiagnosisReplacesOnlyASlotThatWouldSkipRows(t *testing.T) {
	cp := store.Checkpoint{Slot: "s", Position: event.Position{LSN: 50}, PublicationOID: 7, Membership: "1 2"}
	altered := func(major, minor int) func(*found) {
		return func(f *found) { f.publication.Membership, f.server.Major, f.server.Minor = "1 3", major, minor }
	}
	for name, c := range map[string]struct {
		change        func(*found)
		heal, replace bool
	}{
		"slot ahead of the checkpoint": {change: func(*found) {}},
		"slot beyond the WAL":          {func(f *found) { f.slot.Confirmed = 101 }, true, true},
		"checkpoint beyond the WAL":    {func(f *found) { f.slot.Confirmed, f.server.WAL = 10, 49 }, true, true},
		"altered on 15.12":             {altered(15, 12), true, true},
		"altered on 15.13":             {altered(15, 13), true, false},
		"altered on 18.0":              {altered(18, 0), true, false},
		"promoted on 17.0":             {func(f *found) { f.timeline = 2 }, true, false},
	} {
		f := found{
			slot:        source.Slot{Exists: true, Confirmed: 90},
			publication: source.Publication{OID: cp.PublicationOID, Membership: cp.Membership},
			server:      source.Server{Major: 17, WAL: 100},
		}
		c.change(&f)
		d := diagnose(cp, f)
		require.Equal(t, []bool{c.heal, c.replace, c.heal}, []bool{d.heal, d.replaceSlot, d.reason != ""}, name)
	}
}
