package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestUnfitTableIsRefusedWithItsCause(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE TABLE fit ` + plainOutbox + `;
		CREATE TABLE "OutboxEvent" (LIKE fit);
		CREATE VIEW a_view AS TABLE fit;
		CREATE TABLE parent (LIKE fit); CREATE TABLE child () INHERITS (parent);
		CREATE TABLE other_names (id text, type text, body json);
		CREATE TABLE generated (id text, type text, raw text, payload text GENERATED ALWAYS AS (raw) STORED);
		CREATE TABLE large_object (id text, type text, payload oid);
		CREATE TABLE epoch (LIKE fit, deliver_at bigint);
		CREATE FOREIGN DATA WRAPPER none; CREATE SERVER elsewhere FOREIGN DATA WRAPPER none;
		CREATE TABLE sharded (id text, type text, payload json) PARTITION BY LIST (type);
		CREATE FOREIGN TABLE shard PARTITION OF sharded DEFAULT SERVER elsewhere`)
	for _, c := range []struct{ table, columns, cause string }{
		{"absent", "", `"public"."absent" does not exist`},
		{"OutboxEvent", "", `OUTBOX_TABLE='public."OutboxEvent"'`},
		{"a_view", "", "is not a table"},
		{"parent", "", "inheritance children"},
		{"other_names", "", `no column "payload", only id, type, body`},
		{"fit", "key=customer", `no column "customer"`},
		{"generated", "", "is generated"},
		{"large_object", "", "can't hold JSON"},
		{"epoch", "", "turn it off with deliver_at="},
		{"fit", "created_at=type", "is not a timestamp"},
		{"sharded", "", "is a foreign table"},
	} {
		require.Contains(t, consult(w, "OUTBOX_TABLE="+c.table, "OUTBOX_COLUMNS="+c.columns).one(t, "fail"), c.cause)
	}
	require.Empty(t, consult(w, "OUTBOX_TABLE=epoch", "OUTBOX_COLUMNS=deliver_at=").starting("fail"))

	// What can be seen without Postgres stops the relay at start.
	for _, env := range [][]string{{"OUTBOX_TABLE=a.b.c"}, {"OUTBOX_COLUMNS=id=n"}, {"OUTBOX_TABLE=fit", "OUTBOX_COLUMNS=body"}} {
		require.Equal(t, 2, w.Command(env, "run").Status, env)
	}
}

func TestRelayWaitsForItsTableAndStartsOnceTheAdviceIsFollowed(t *testing.T) {
	w := harness.New(t)
	relay := w.Start("OUTBOX_TABLE=legacy", "OUTBOX_START=beginning")
	waitsBecause(t, relay, "does not exist")
	w.Exec(`CREATE UNLOGGED TABLE legacy ` + plainOutbox + `; INSERT INTO legacy VALUES ('early')`)
	followAdvice(w, waitsBecause(t, relay, "is unlogged"))
	w.Receiver.Await("early")
}

func TestRowsOfAnUnloggedPartitionAreNotLostInSilence(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text, type text, payload json DEFAULT '{}') PARTITION BY LIST (type)`)
	w.Exec(`CREATE TABLE rest PARTITION OF legacy DEFAULT PARTITION BY HASH (id)`)
	relay := w.Run()
	w.Exec(`CREATE UNLOGGED TABLE fast PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO legacy VALUES ('unlogged', 'test')`)
	reason := waitsBecause(t, relay, "is unlogged")
	require.Contains(t, reason, "outbox-relay heal --all")
	followAdvice(w, reason)
	rescan(w)
	w.Receiver.Await("unlogged")
}

func TestDoctorWarnsOfIdsThatMayRepeat(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text, type text, payload json, n int, UNIQUE (id, n))`)
	w.Exec(`CREATE TABLE monthly (id text, type text, payload json, month int, PRIMARY KEY (id, month)) PARTITION BY RANGE (month)`)
	require.Empty(t, consult(w, "OUTBOX_TABLE=monthly").starting("warn table"))
	cure(w, "warn table")
}
