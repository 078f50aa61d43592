package admin

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// A hazard is a query that gives a warning, with its fix, for each case it
// finds. It may use the relay's slot and schema, from the row named relay.
// Settings that some servers lack are read with missing_ok.
var hazards = []struct{ check, query string }{
	{"wal limit", `SELECT 'max_slot_wal_keep_size is unlimited, so a relay that stays down can fill the disk: '
			'run ALTER SYSTEM SET max_slot_wal_keep_size = ''10GB''; SELECT pg_reload_conf(); '
			'or set it in the provider''s parameters, to what the disk can spare. The relay heals if the limit is hit'
		WHERE current_setting('max_slot_wal_keep_size') = '-1'`},

	{"wal limit", `SELECT format('slot %s is close to max_slot_wal_keep_size, where it is lost: '
			'get the relay streaming, or raise the limit', slot_name)
		FROM pg_replication_slots JOIN relay ON slot = slot_name
		WHERE wal_status = 'unreserved' OR safe_wal_size < pg_size_bytes(current_setting('max_slot_wal_keep_size')) / 4`},

	{"idle slot", `SELECT format('nothing is reading slot %s, which holds %s of WAL: start its relay, '
			'or if that is gone for good, run SELECT pg_drop_replication_slot(%1$L)',
			slot_name, pg_size_pretty(pg_current_wal_lsn() - restart_lsn))
		FROM pg_replication_slots
		WHERE starts_with(slot_name, 'outbox_relay_') AND NOT active AND restart_lsn IS NOT NULL AND NOT pg_is_in_recovery()`},

	{"idle slot", `SELECT format('idle_replication_slot_timeout is %s, so a relay that is down for longer loses its slot and must heal: '
			'run ALTER SYSTEM SET idle_replication_slot_timeout = 0; SELECT pg_reload_conf();', timeout)
		FROM current_setting('idle_replication_slot_timeout', true) timeout WHERE timeout <> '0'`},

	{"open transaction", `SELECT format('pid %s has had a write transaction open since %s, and a first start or a heal would wait for it: '
			'let it finish, or run SELECT pg_terminate_backend(%1$s)', pid, date_trunc('second', xact_start))
		FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND xact_start < now() - interval '10 seconds'
		UNION ALL
		SELECT format('transaction %L has been prepared since %s, and a first start or a heal would wait for it: '
			'run COMMIT PREPARED %1$L or ROLLBACK PREPARED %1$L', gid, date_trunc('second', prepared))
		FROM pg_prepared_xacts WHERE prepared < now() - interval '10 seconds'`},

	{"synchronous standby", `SELECT format('synchronous_standby_names is %L but no standby is connected, so commits wait, and events with them: '
			'start the standby, or run ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf();', names)
		FROM current_setting('synchronous_standby_names') names WHERE names <> '' AND NOT EXISTS (SELECT FROM standbys)`},

	{"failover", `SELECT CASE WHEN names IS NULL
			THEN 'a standby is connected, and before PostgreSQL 17 a failover loses the slot: '
				'keep outbox rows for a day or more, so that the heal finds them'
			ELSE 'a standby is connected but synchronized_standby_slots is empty, so a failover can erase an event that was sent: '
				'run ALTER SYSTEM SET synchronized_standby_slots = ''the_standbys_slot'' here, '
				'and set sync_replication_slots = on and hot_standby_feedback = on there' END
		FROM current_setting('synchronized_standby_slots', true) names WHERE coalesce(names, '') = '' AND EXISTS (SELECT FROM standbys)`},

	{"other publication", `SELECT format('publication %I streams the relay''s own tables, with their payloads, to its subscribers: '
			'recreate it FOR TABLE with only the tables it needs', pubname)
		FROM pg_publication_tables JOIN relay ON schema = schemaname WHERE tablename = 'parcels'`},

	{"durability", `SELECT 'fsync is off, so a power cut can lose events and the record of them: '
			'run ALTER SYSTEM SET fsync = on; SELECT pg_reload_conf();'
		WHERE current_setting('fsync') = 'off'`},
}

// A role without pg_read_all_stats sees little of a WAL sender, so a standby is one that reads no logical slot.
const hazardContext = `WITH relay AS (SELECT $1::text AS slot, $2::text AS schema),
	standbys AS (SELECT FROM pg_stat_replication r WHERE application_name <> $3
		AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical'))
	`

func (v *visit) checkHazards(ctx context.Context) {
	slot := source.SlotName(v.target.Schema, v.server.DatabaseOID)
	for _, h := range hazards {
		rows, _ := v.store.Pool().Query(ctx, hazardContext+h.query, slot, v.target.Schema, source.Application)
		warnings, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			v.add(h.check, Warn, "could not be checked: %s", err)
		}
		for _, warning := range warnings {
			v.add(h.check, Warn, "%s", warning)
		}
	}
}
