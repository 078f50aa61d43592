package admin

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// A hazard is a query that gives a message, with its fix, for each case it
// finds. It may use the relay's slot and schema, from the row named relay.
// Settings that some servers lack are read with missing_ok.
var hazards = []struct {
	check string
	level Level
	query string
}{
	{"read only", Fail, `SELECT format('transactions are read-only by default, so the relay can record nothing: '
			'if that is not meant, run: ALTER ROLE %I IN DATABASE %I SET default_transaction_read_only = off;', current_user, current_database())
		WHERE current_setting('default_transaction_read_only') = 'on'`},

	{"wal senders", Fail, `SELECT format('all %s WAL senders are taken: stop a replica or a backup, '
			'or run: ALTER SYSTEM SET max_wal_senders = %s; and restart Postgres', most, most + 10)
		FROM CAST(current_setting('max_wal_senders') AS int) most
		WHERE most <= (SELECT count(*) FROM pg_stat_replication WHERE application_name <> $3)`},

	// A standby is matched loosely, so that this never fails a server that works.
	{"synchronous standby", Fail, `SELECT format('synchronous_standby_names is %L but no such standby is connected, so commits wait, and events with them: '
			'start the standby, or run: ALTER SYSTEM SET synchronous_standby_names = ''''; SELECT pg_reload_conf();', names)
		FROM current_setting('synchronous_standby_names') names
		WHERE names <> '' AND strpos(names, '*') = 0 AND current_setting('synchronous_commit') <> 'local' AND NOT pg_is_in_recovery()
			AND NOT EXISTS (SELECT FROM pg_stat_replication WHERE strpos(lower(names), lower(application_name)) > 0)`},

	{"failover", Fail, `SELECT format('synchronized_standby_slots names %s, which no standby is reading, and the stream waits for it: '
			'start the standby, or run: ALTER SYSTEM SET synchronized_standby_slots = %L; SELECT pg_reload_conf();',
			string_agg(name, ', ') FILTER (WHERE active IS NOT TRUE), coalesce(string_agg(name, ', ') FILTER (WHERE active), ''))
		FROM regexp_split_to_table(lower(current_setting('synchronized_standby_slots', true)), '[[:space:],"]+') name
			LEFT JOIN pg_replication_slots ON slot_name = name AND slot_type = 'physical'
		WHERE name <> '' AND NOT pg_is_in_recovery() HAVING bool_or(active IS NOT TRUE)`},

	{"failover", Warn, `SELECT CASE
			WHEN names IS NULL THEN 'a standby is connected, and before PostgreSQL 17 a failover loses the slot: '
				'keep outbox rows for a day or more, so that the heal finds them'
			ELSE 'a standby is connected but synchronized_standby_slots is empty, so a failover can erase an event that was sent: '
				'on the standby, set sync_replication_slots = on and hot_standby_feedback = on; ' || CASE
				WHEN slots IS NULL THEN 'give it a primary_slot_name, and name that slot in synchronized_standby_slots here'
				ELSE format('here, run: ALTER SYSTEM SET synchronized_standby_slots = %L; SELECT pg_reload_conf();', slots) END END
		FROM current_setting('synchronized_standby_slots', true) names,
			(SELECT string_agg(slot_name, ', ') FROM pg_replication_slots JOIN standbys ON pid = active_pid WHERE NOT temporary) used (slots)
		WHERE coalesce(names, '') = '' AND EXISTS (SELECT FROM standbys)`},

	{"wal limit", Warn, `SELECT 'max_slot_wal_keep_size is unlimited, so a relay that stays down can fill the disk: '
			'set it to what the disk can spare, in the provider''s parameters, or run: '
			'ALTER SYSTEM SET max_slot_wal_keep_size = ''10GB''; SELECT pg_reload_conf();'
		WHERE current_setting('max_slot_wal_keep_size') = '-1'`},

	{"wal limit", Warn, `SELECT format('slot %s is close to max_slot_wal_keep_size, where it is lost: '
			'get the relay streaming, or raise the limit', slot_name)
		FROM pg_replication_slots JOIN relay ON slot = slot_name
		WHERE wal_status = 'unreserved' OR safe_wal_size < pg_size_bytes(current_setting('max_slot_wal_keep_size')) / 4`},

	{"idle slot", Warn, `SELECT format('nothing is reading slot %s, which holds %s of WAL: start its relay, '
			'or if that is gone for good, run: SELECT pg_drop_replication_slot(%1$L);',
			slot_name, pg_size_pretty(pg_current_wal_lsn() - restart_lsn))
		FROM pg_replication_slots
		WHERE starts_with(slot_name, 'outbox_relay_') AND NOT active AND restart_lsn IS NOT NULL AND NOT pg_is_in_recovery()`},

	{"slot timeout", Warn, `SELECT format('idle_replication_slot_timeout is %s, so a relay that is down for longer loses its slot and must heal: '
			'run: ALTER SYSTEM SET idle_replication_slot_timeout = 0; SELECT pg_reload_conf();', timeout)
		FROM current_setting('idle_replication_slot_timeout', true) timeout WHERE timeout <> '0'`},

	// One FOR ALL TABLES is named before the tables exist, while its subscribers can still be spared.
	{"other publication", Warn, `SELECT format('publication %I streams the relay''s own tables, with their payloads, to its subscribers: '
			'recreate it FOR TABLE with only the tables it needs', pubname)
		FROM (SELECT pubname FROM pg_publication WHERE puballtables
			UNION SELECT pubname FROM pg_publication_tables JOIN relay ON schema = schemaname WHERE tablename = 'parcels') others`},

	// In those listed, every byte is a character that Unicode has. SQL_ASCII is refused.
	{"encoding", Warn, `SELECT format('the database''s encoding is %s, which admits bytes that have no Unicode equivalent, and one in an outbox row '
			'stops the stream: write those rows with client_encoding = UTF8, or use a UTF8 database', encoding)
		FROM current_setting('server_encoding') encoding
		WHERE encoding !~ '^(UTF8|SQL_ASCII|LATIN([124-9]|10)|ISO_8859_5|KOI8[RU]|WIN866|WIN1256)$'`},

	{"durability", Warn, `SELECT 'fsync is off, so a power cut can lose events and the record of them: '
			'run: ALTER SYSTEM SET fsync = on; SELECT pg_reload_conf();'
		WHERE current_setting('fsync') = 'off'`},
}

// A role without pg_read_all_stats sees little of a WAL sender, so a standby is one that reads no logical slot.
const hazardContext = `WITH relay AS (SELECT $1::text AS slot, $2::text AS schema),
	standbys AS (SELECT pid FROM pg_stat_replication r WHERE application_name <> $3
		AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical'))
	`

func (v *visit) checkHazards(ctx context.Context) {
	slot := source.SlotName(v.target.Schema, v.server.DatabaseOID)
	for _, h := range hazards {
		rows, _ := v.store.Pool().Query(ctx, hazardContext+h.query, slot, v.target.Schema, source.Application)
		messages, err := pgx.CollectRows(rows, pgx.RowTo[string])
		v.addEach(h.check, h.level, messages, err)
	}
}

// addEach records what a hazard's query found. A query that a provider forbids is no reason to fail.
func (v *visit) addEach(check string, level Level, messages []string, err error) {
	if err != nil {
		v.add(check, Warn, "could not be checked: %s", err)
	}
	for _, message := range messages {
		v.add(check, level, "%s", message)
	}
}
