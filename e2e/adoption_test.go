package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// adopt creates the table legacy, and has later relays read it.
func adopt(w *harness.World, definition string) {
	w.Exec("CREATE TABLE legacy " + definition)
	w.Set("OUTBOX_TABLE=legacy")
}

const plainOutbox = `(id text PRIMARY KEY, type text DEFAULT 'test', payload jsonb DEFAULT '{}')`

func bodyOf(w *harness.World, id string) string {
	w.T.Helper()
	return string(w.Receiver.AwaitArrival(id, 1).Body)
}

// rescan has the running relay scan the whole table, and waits until it has.
func rescan(w *harness.World) {
	w.Must("heal", "--all")
	w.Until(`SELECT NOT healing FROM outbox.checkpoint`)
	w.Settle()
}

func TestDebeziumTableNeedsNoMappingAndIsNotAltered(t *testing.T) {
	w := harness.New(t)
	// With no key, updates and deletes would fail if they were published.
	adopt(w, `(id uuid NOT NULL, aggregatetype varchar(255), aggregateid varchar(255), type varchar(255), payload jsonb)`)
	definition := func() string {
		return harness.Value[string](w, `SELECT concat_ws(' ', relreplident, relnatts, relchecks, relhasindex, relhastriggers, relowner, relacl)
			FROM pg_class WHERE relname = 'legacy'`)
	}
	before := definition()
	require.Contains(t, consult(w).one(t, "ok table"), "id=id,type=type,payload=payload,key=aggregateid")
	w.Run()

	const first, second, other = "00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002", "00000000-0000-0000-0000-000000000003"
	release := w.Receiver.Hold(first)
	w.Exec(`INSERT INTO legacy VALUES ($1, 'Order', '17', 'OrderCreated', '{"total":42}'),
		($2, 'Order', '17', 'OrderPaid', '{}'), ($3, 'Order', '18', 'OrderCreated', '{}')`, first, second, other)
	require.Equal(t, `{"type":"OrderCreated","data":{"total": 42}}`, bodyOf(w, first))
	w.Receiver.Await(other)
	require.Empty(t, w.Receiver.Requests(second), "aggregateid is the key")
	release()

	w.Exec(`UPDATE legacy SET type = 'Changed'; DELETE FROM legacy; TRUNCATE legacy`)
	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('own', 'test', '{}')`)
	w.Quiesce()
	require.ElementsMatch(t, []string{first, second, other, "own"}, w.Receiver.Accepted())
	require.Len(t, w.Receiver.Requests(), 4)
	require.Equal(t, before, definition())
}

func TestAnyTableCanBeMappedAndItsRowsReadAlikeFromTableAndStream(t *testing.T) {
	for name, payload := range map[string]struct{ kind, value string }{
		"text":            {"text", `'{"a":  "é"}'`},
		"json":            {"json", `'{"a":  "é"}'`},
		"bytea":           {"bytea", `convert_to('{"a":  "é"}', 'UTF8')`},
		"domain on bytea": {"blob", `convert_to('{"a":  "é"}', 'UTF8')`},
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			w.Exec(`CREATE SCHEMA app; CREATE DOMAIN bytes AS bytea; CREATE DOMAIN blob AS bytes; CREATE TYPE kind AS ENUM ('paid');
				CREATE TABLE app."OutboxEvent" (gone int, "Body" ` + payload.kind + `, meta json DEFAULT '{"X-Trace": "t"}',
					twice int GENERATED ALWAYS AS (2) STORED, at timestamp DEFAULT '2026-01-02 03:04:05.5', kind kind DEFAULT 'paid',
					n bigint GENERATED ALWAYS AS IDENTITY (START 9007199254740993) PRIMARY KEY);
				ALTER TABLE app."OutboxEvent" DROP gone;
				ALTER DATABASE ` + w.Database + ` SET DateStyle = 'German'; ALTER DATABASE ` + w.Database + ` SET TimeZone = 'Asia/Tokyo';
				ALTER DATABASE ` + w.Database + ` SET bytea_output = 'escape'`)
			insert := `INSERT INTO app."OutboxEvent" ("Body") VALUES (` + payload.value + `)`
			w.Exec(insert)
			w.Run(`OUTBOX_TABLE=App."OutboxEvent"`, "OUTBOX_START=Beginning", "OUTBOX_COLUMNS=id=n, Type=kind, payload=body,\r\nheaders=meta, created_at=at\n")
			w.Exec(insert)
			w.Settle()

			require.Empty(t, harness.Values[string](w, `SELECT last_error FROM outbox.deliveries WHERE state = 'dead'`))
			for _, id := range []string{"9007199254740993", "9007199254740994"} {
				require.Equal(t, `{"type":"paid","timestamp":"2026-01-02T03:04:05.5Z","data":{"a":  "é"}}`, bodyOf(w, id))
				require.Equal(t, "t", w.Receiver.Requests(id)[0].Header.Get("X-Trace"))
			}
		})
	}
}

func TestTableThatHoldsRowsNeedsToBeToldWhereToStart(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	w.Exec(`INSERT INTO legacy VALUES ('old')`)
	require.Contains(t, consult(w).one(t, "fail"), "OUTBOX_START")
	undecided := w.Start()
	waitsBecause(t, undecided, "OUTBOX_START=beginning")
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
	undecided.Stop()

	w.Run("OUTBOX_START=now").Stop()
	w.Exec(`INSERT INTO legacy VALUES ('while-down')`)
	// The choice is made once: a later start neither needs it nor can change it.
	require.Empty(t, consult(w).starting("fail"))
	w.Run("OUTBOX_START=beginning")
	rescan(w)
	require.Equal(t, []string{"while-down"}, w.Receiver.Accepted())
}

func TestAdoptingFromNowStillSendsWhatIsInTheRelaysOwnTable(t *testing.T) {
	w := harness.New(t)
	w.Run().Stop()
	w.Insert("", "own")
	adopt(w, plainOutbox)
	w.Exec(`INSERT INTO legacy VALUES ('old')`)
	w.Run("OUTBOX_START=now")
	w.Exec(`INSERT INTO legacy VALUES ('new')`)
	w.Quiesce()
	require.ElementsMatch(t, []string{"own", "new"}, w.Receiver.Accepted())
}

func TestExistingRowsOfAKeyAreSentInTheOrderOfInsertion(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id bigserial PRIMARY KEY, type text DEFAULT 'test', payload text DEFAULT '{}', key text DEFAULT 'k')`)
	w.Exec(`INSERT INTO legacy SELECT FROM generate_series(1, 11)`)
	w.Exec(`UPDATE legacy SET type = 'moved' WHERE id < 3`)
	w.Run("OUTBOX_START=beginning")
	w.Receiver.AwaitCount(11)
	require.Equal(t, harness.Values[string](w, `SELECT n::text FROM generate_series(1, 11) n`), w.Receiver.Accepted())
}

func TestTableStaysAdoptedUntilItIsReleased(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE TABLE legacy (id text PRIMARY KEY, type text DEFAULT 'test', body json DEFAULT '{}')`)
	w.Run("OUTBOX_TABLE=legacy", "OUTBOX_COLUMNS=payload=body").Stop()

	forgetful := w.Run()
	w.Exec(`INSERT INTO legacy VALUES ('kept')`)
	w.Receiver.Await("kept")
	w.Exec(`ALTER TABLE legacy RENAME TO retired`)
	waitsBecause(t, forgetful, "OUTBOX_TABLE=outbox.events")
	forgetful.Stop()

	w.Run("OUTBOX_TABLE=outbox.events").Stop()
	w.Run()
	w.Exec(`INSERT INTO retired VALUES ('released')`)
	w.Insert("", "own")
	w.Quiesce()
	require.Equal(t, []string{"kept", "own"}, w.Receiver.Accepted())
}

func TestAdoptedTableCanGainAndRenameColumns(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	relay := w.Run()
	w.Exec(`INSERT INTO legacy VALUES ('before'); ALTER TABLE legacy ADD note text, ADD key text; INSERT INTO legacy VALUES ('after')`)
	w.Receiver.Await("before", "after")

	// No heal could make up for a row that is misread, as none stays.
	w.Exec(`ALTER TABLE legacy RENAME payload TO body; INSERT INTO legacy VALUES ('new-name'); DELETE FROM legacy`)
	waitsBecause(t, relay, `no column "payload"`)
	relay.Stop()
	w.Exec(`INSERT INTO legacy VALUES ('old-name'); DELETE FROM legacy; ALTER TABLE legacy RENAME body TO data`)
	w.Run("OUTBOX_COLUMNS=payload=data")
	w.Quiesce()
	require.Empty(t, deadReasons(w))
	require.ElementsMatch(t, []string{"before", "after", "old-name", "new-name"}, w.Receiver.Accepted())
}

func TestCutoverLeavesAnotherConsumersSlotAndPublicationAlone(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	slot := "debezium_" + w.Database
	w.Exec(`CREATE PUBLICATION dbz_publication FOR ALL TABLES`)
	w.Exec(`SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, slot)
	w.Exec(`INSERT INTO legacy VALUES ('before')`)
	relay := w.Run("OUTBOX_START=now")
	w.Exec(`INSERT INTO legacy VALUES ('overlap'); DELETE FROM legacy`)
	w.Quiesce()
	relay.Stop()
	w.Must("uninstall")

	require.Equal(t, []string{"overlap"}, w.Receiver.Accepted())
	require.Equal(t, 2, harness.Value[int](w, `
		SELECT count(*) FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', 'dbz_publication')
		WHERE position('I'::bytea || int4send('legacy'::regclass::int) IN data) = 1`, slot))
}
