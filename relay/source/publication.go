package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// PublicationName is the publication of one schema.
func PublicationName(schema string) string { return "outbox_relay_" + schema }

// Publication is a publication's state.
type Publication struct {
	OID int64 // 0 if it is missing
	// Membership changes whenever the publication or one of its tables' entries
	// does, even if it is changed back: Postgres skips the rows between in silence.
	Membership string
	// Fault says how it differs from what the relay needs, or is empty.
	Fault string

	allTables bool
}

// InspectPublication compares the publication with the outbox's tables.
func InspectPublication(ctx context.Context, db DB, o Outbox) (p Publication, err error) {
	var options, narrowed bool
	var tables []uint32
	// Row filters and column lists are read through JSON, since 14 lacks those columns. A partition's entry counts
	// for nothing if a table above it is published too. The function that tells can wait for locks, so others are spared it.
	err = db.QueryRow(ctx, `
		SELECT p.oid::bigint, concat_ws(' ', p.xmin, r.entries),
			pubinsert AND pubviaroot AND NOT (pubupdate OR pubdelete), puballtables, r.tables, r.narrowed IS TRUE
		FROM pg_publication p, LATERAL (
			SELECT string_agg(oid::text, ' ' ORDER BY oid) AS entries,
				array_agg(prrelid) FILTER (WHERE CASE WHEN (SELECT relispartition FROM pg_class WHERE oid = prrelid)
					THEN prrelid IN (SELECT relid FROM pg_get_publication_tables(pubname::text)) ELSE true END) AS tables,
				bool_or(coalesce(to_jsonb(m) ->> 'prqual', to_jsonb(m) ->> 'prattrs') IS NOT NULL) AS narrowed
			FROM pg_publication_rel m WHERE prpubid = p.oid AND prrelid = ANY ($2)) r
		WHERE pubname = $1`, o.Publication, o.tableOIDs()).Scan(&p.OID, &p.Membership, &options, &p.allTables, &tables, &narrowed)
	if errors.Is(err, pgx.ErrNoRows) {
		return Publication{Fault: "publication " + o.Publication + " is missing"}, nil
	}
	if err != nil {
		return p, fmt.Errorf("read publication %s: %w", o.Publication, err)
	}
	if p.allTables {
		p.Fault = "publication " + o.Publication + " is for all tables, not for the outbox alone"
		return p, nil
	}
	for _, t := range o.Tables {
		if !slices.Contains(tables, t.OID) {
			p.Fault = fmt.Sprintf("table %s is not in publication %s", t.Name, o.Publication)
			return p, nil
		}
	}
	switch {
	case narrowed:
		p.Fault = "publication " + o.Publication + " has a row filter or a column list"
	case !options:
		p.Fault = "publication " + o.Publication + " does not publish inserts alone, through the partition root"
	}
	return p, nil
}

// Publishing only inserts is what keeps the application's updates and deletes
// working on a table that has no replica identity.
const publicationOptions = "(publish = 'insert', publish_via_partition_root = true)"

// PublicationSQL creates the named publication for these tables, or puts right the one that exists.
func PublicationSQL(name string, tables []TableName, exists bool) string {
	quoted := make([]string, len(tables))
	for i, t := range tables {
		quoted[i] = t.String()
	}
	list := strings.Join(quoted, ", ")
	if exists {
		return fmt.Sprintf("ALTER PUBLICATION %[1]s SET TABLE %[2]s; ALTER PUBLICATION %[1]s SET %[3]s;", quote(name), list, publicationOptions)
	}
	return fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WITH %s;", quote(name), list, publicationOptions)
}

// RepairSQL makes p what the outbox needs.
func (p Publication) RepairSQL(o Outbox) string {
	names := make([]TableName, len(o.Tables))
	for i, t := range o.Tables {
		names[i] = t.Name
	}
	if p.allTables { // which ALTER can't undo
		return fmt.Sprintf("DROP PUBLICATION %s; %s", quote(o.Publication), PublicationSQL(o.Publication, names, false))
	}
	return PublicationSQL(o.Publication, names, p.OID != 0)
}

// RepairPublication makes the publication what the outbox needs, and returns its new state.
func RepairPublication(ctx context.Context, tx pgx.Tx, o Outbox) (Publication, error) {
	p, err := InspectPublication(ctx, tx, o)
	if err != nil || p.Fault == "" {
		return p, err
	}
	if _, err := tx.Exec(ctx, p.RepairSQL(o)); err != nil {
		return p, fmt.Errorf("%s, and the relay could not put that right: %w: have an administrator, or a role that owns both the publication and its tables, run: %s", p.Fault, err, p.RepairSQL(o))
	}
	return InspectPublication(ctx, tx, o)
}

// MissingRights is the SQL that would let the current role create and repair the publication. It is empty if the role can.
func MissingRights(ctx context.Context, db DB, o Outbox) (sql string, err error) {
	err = db.QueryRow(ctx, `
		SELECT coalesce(string_agg(fix, ' ' ORDER BY fix DESC), '') FROM (
			SELECT format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user)
			WHERE NOT has_database_privilege(current_database(), 'CREATE')
			UNION (
				-- A table keeps an ordinary owner, who is probably the application and would lose its rights.
				SELECT CASE WHEN rolsuper THEN format('ALTER %s OWNER TO %I;', name, current_user)
					ELSE format('GRANT %I TO %I;', rolname, current_user) END
				FROM (SELECT format('TABLE %s', oid::regclass), relowner FROM pg_class WHERE oid = ANY ($2)
					UNION SELECT format('PUBLICATION %I', pubname), pubowner FROM pg_publication WHERE pubname = $1) AS objects (name, owner)
				JOIN pg_roles ON pg_roles.oid = owner WHERE NOT pg_has_role(owner, 'USAGE'))) AS fixes (fix)`,
		o.Publication, o.tableOIDs()).Scan(&sql)
	return sql, err
}
