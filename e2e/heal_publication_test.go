package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const (
	alterOurs       = `ALTER PUBLICATION outbox_relay_outbox `
	dropPublication = `DROP PUBLICATION outbox_relay_outbox;`
	createOurs      = `CREATE PUBLICATION outbox_relay_outbox FOR TABLE outbox.events WITH (publish = 'insert', publish_via_partition_root = true)`
)

// A breakage keeps rows out of the stream. undo, if any, then hides that it happened.
type breakage struct{ do, undo, reason string }

func publicationBreakages(major int) map[string]breakage {
	const altered, dropped = "the publication was altered", "the publication was dropped"
	// Row filters and column lists came with 15. On 14 the nearest thing is to publish no inserts.
	filter, columns := `SET (publish = 'update')`, `SET (publish = 'truncate')`
	if major >= 15 {
		filter, columns = `SET TABLE outbox.events WHERE (key = 'other')`, `SET TABLE outbox.events (id, type)`
	}
	return map[string]breakage{
		"dropped":                {do: dropPublication, reason: dropped},
		"dropped and made again": {do: dropPublication, undo: createOurs, reason: dropped},
		"made for all tables":    {do: dropPublication + `CREATE PUBLICATION outbox_relay_outbox FOR ALL TABLES`, reason: dropped},
		"renamed and back":       {do: alterOurs + `RENAME TO other`, undo: `ALTER PUBLICATION other RENAME TO outbox_relay_outbox`, reason: "publication"},
		"table left":             {do: alterOurs + `DROP TABLE outbox.events`, reason: altered},
		"table left and back":    {do: alterOurs + `DROP TABLE outbox.events`, undo: alterOurs + `ADD TABLE outbox.events`, reason: altered},
		"inserts off and on":     {do: alterOurs + `SET (publish = '')`, undo: alterOurs + `SET (publish = 'insert')`, reason: altered},
		"row filter":             {do: alterOurs + filter, reason: altered},
		"column list":            {do: alterOurs + columns, reason: altered},
		"table recreated": {reason: altered, do: `CREATE TABLE outbox.next (LIKE outbox.events INCLUDING ALL);
			DROP TABLE outbox.events; ALTER TABLE outbox.next RENAME TO events`},
	}
}

func TestPublicationBrokenWhileNoRelayRunsHeals(t *testing.T) {
	t.Parallel()
	for name := range publicationBreakages(0) {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			b := publicationBreakages(w.Server.Major())[name]
			sendAndStop(w, "before")
			w.Exec(b.do)
			w.Insert("k", "missed-1", "missed-2")
			w.Exec(b.undo)
			w.Start()
			w.Insert("k", "after")

			requireEachOnce(w, "before", "missed-1", "missed-2", "after")
			require.Equal(t, []string{"before", "missed-1", "missed-2", "after"}, w.Receiver.Accepted())
			awaitHealed(w, b.reason)
			w.Insert("k", "streamed")
			w.Receiver.Await("streamed")
			awaitNoComplaint(w)
			require.Equal(t, []string{"events true"}, harness.Values[string](w, `SELECT tablename || ' ' || (NOT pubupdate AND NOT pubdelete)
				FROM pg_publication_tables JOIN pg_publication USING (pubname)`))
		})
	}
}

func TestPublicationBrokenUnderARunningRelayHeals(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dropped", "table left and back", "row filter", "column list", "table recreated"} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			b := publicationBreakages(w.Server.Major())[name]
			w.Run()
			w.Insert("k", "before")
			w.Quiesce()
			w.Exec(b.do + `; INSERT INTO outbox.events (id, type, key, payload) VALUES ('missed', 'test', 'k', '{"whole": true}');` + b.undo)

			awaitHealed(w, b.reason)
			w.Insert("k", "after")
			requireEachOnce(w, "before", "missed", "after")
			require.Contains(t, string(w.Receiver.Requests("missed")[0].Body), `{"whole": true}`)
		})
	}
}

func TestOtherTablesInThePublicationAreIgnored(t *testing.T) {
	w := harness.New(t)
	w.Run()
	w.Exec(`CREATE TABLE lookalike (id text, type text, payload json);` + alterOurs + `ADD TABLE lookalike, outbox.attempts`)
	w.Exec(`INSERT INTO lookalike VALUES ('stranger', 'test', '{}'); UPDATE lookalike SET type = 'x'; DELETE FROM lookalike`)
	w.Insert("k", "ours")
	requireEachOnce(w, "ours")
}

// Postgres streams a partition's rows as those of the highest published table above it.
func TestAdoptedPartitionWhoseParentJoinsThePublicationHeals(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE TABLE messages (id text, type text, payload json) PARTITION BY LIST (type);
		CREATE TABLE webhooks PARTITION OF messages FOR VALUES IN ('test')`)
	w.Run("OUTBOX_TABLE=webhooks")
	w.Exec(alterOurs + `ADD TABLE messages`)
	w.Exec(`INSERT INTO messages VALUES ('a', 'test', '{}')`)
	requireEachOnce(w, "a")
	w.Exec(`INSERT INTO messages VALUES ('b', 'test', '{}')`)
	requireEachOnce(w, "a", "b")
}
