package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Outbox is the tables that the relay reads, as they are now.
type Outbox struct {
	Publication string
	Tables      []Table
	// Adoption is what to store. Its Table is spelled one way, and empty if none is adopted.
	Adoption Adoption
}

// Table is an outbox table and the columns that supply each field.
type Table struct {
	Name        TableName
	OID         uint32
	Adopted     bool
	Partitioned bool

	columns [fieldCount]string // empty: the table lacks the field
	types   [fieldCount]uint32
	order   string // sorts rows by insertion, as nearly as the table allows
	layout  string // an adopted table's streamed columns, joined by NULs so that tables compare with ==
}

// Describe looks the tables up and checks that the relay can read them.
func Describe(ctx context.Context, db DB, schema string, a Adoption) (Outbox, error) {
	o, err := DescribeAdopted(ctx, db, schema, a)
	if err != nil {
		return o, err
	}
	own := Table{Name: eventsTable(schema)}
	err = own.describe(ctx, db, schema, nil)
	o.Tables = append(o.Tables, own)
	return o, err
}

// DescribeAdopted is Describe without the relay's own table, which may not exist yet.
func DescribeAdopted(ctx context.Context, db DB, schema string, a Adoption) (Outbox, error) {
	o := Outbox{Publication: PublicationName(schema)}
	names, err := a.Tables(schema)
	if err != nil || len(names) == 1 {
		return o, err
	}
	mapping, err := ParseColumns(a.Columns)
	if err != nil {
		return o, err
	}
	t := Table{Name: names[0], Adopted: true}
	err = t.describe(ctx, db, schema, mapping)
	o.Tables, o.Adoption = []Table{t}, Adoption{Table: t.Name.String(), Columns: a.Columns}
	return o, err
}

func (o Outbox) tableOIDs() (oids []uint32) {
	for _, t := range o.Tables {
		oids = append(oids, t.OID)
	}
	return oids
}

func (t *Table) describe(ctx context.Context, db DB, schema string, mapping Columns) error {
	var kind, persistence, role string
	var inherited, secured, readable bool
	err := db.QueryRow(ctx, `
		SELECT c.oid, relkind::text, relpersistence::text, EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
			row_security_active(c.oid), has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'), quote_ident(current_user)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = $1 AND relname = $2`,
		t.Name.Schema, t.Name.Table).Scan(&t.OID, &kind, &persistence, &inherited, &secured, &readable, &role)
	t.Partitioned = kind == "p"
	switch {
	case errors.Is(err, pgx.ErrNoRows) && t.Adopted:
		return t.explainMissing(ctx, db, schema)
	case errors.Is(err, pgx.ErrNoRows):
		return fmt.Errorf("table %s does not exist: create it as `outbox-relay schema` prints it", t.Name)
	case err != nil:
		return fmt.Errorf("look up table %s: %w", t.Name, err)
	case kind != "r" && !t.Partitioned:
		return fmt.Errorf("%s is not a table, so it has no WAL to read: set OUTBOX_TABLE to the table behind it", t.Name)
	case persistence != "p":
		return fmt.Errorf("table %[1]s is unlogged, so it has no WAL to read: run ALTER TABLE %[1]s SET LOGGED", t.Name)
	case inherited && !t.Partitioned:
		return fmt.Errorf("table %s has inheritance children, whose rows the stream would not show as its own: use declarative partitions", t.Name)
	case !readable:
		return fmt.Errorf("the relay's role can't read %s, as a heal must: run %s", t.Name, GrantRead(t.Name, role))
	case secured:
		return fmt.Errorf("row-level security would hide rows of %s from a heal: run ALTER ROLE %s BYPASSRLS", t.Name, role)
	}
	if t.Partitioned {
		if err := t.checkPartitions(ctx, db); err != nil {
			return err
		}
	}
	columns, err := t.readColumns(ctx, db)
	if err != nil {
		return err
	}
	return t.mapColumns(columns, mapping)
}

// explainMissing looks for the usual slips: capitals without quotes, and another schema.
func (t *Table) explainMissing(ctx context.Context, db DB, schema string) error {
	var similar string
	err := db.QueryRow(ctx, `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
		WHERE lower(tablename) = lower($2) ORDER BY lower(schemaname) <> lower($1), 1 LIMIT 1`, t.Name.Schema, t.Name.Table).Scan(&similar)
	fix := "create it, or correct OUTBOX_TABLE"
	if err == nil {
		fix = fmt.Sprintf("create it, or set OUTBOX_TABLE='%s' if you meant that one", similar)
	}
	return fmt.Errorf("table %s does not exist: %s; if it is gone for good, set OUTBOX_TABLE=%s.events to release it", t.Name, fix, schema)
}

// checkPartitions refuses a partition that writes no WAL. It does not use
// pg_partition_tree, which would queue for a lock on each partition.
func (t *Table) checkPartitions(ctx context.Context, db DB) error {
	var name TableName
	var foreign bool
	err := db.QueryRow(ctx, `
		WITH RECURSIVE tree (id) AS (SELECT $1::oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)
		SELECT nspname::text, relname::text, relkind = 'f'
		FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind = 'f' OR relkind = 'r' AND relpersistence <> 'p' ORDER BY id LIMIT 1`, t.OID).Scan(&name.Schema, &name.Table, &foreign)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return fmt.Errorf("look up the partitions of %s: %w", t.Name, err)
	case foreign:
		return fmt.Errorf("partition %s of %s is a foreign table, so it has no WAL here to read: detach it", name, t.Name)
	}
	return fmt.Errorf("partition %[1]s of %[2]s is unlogged, so it has no WAL to read: "+
		"run ALTER TABLE %[1]s SET LOGGED; and then `outbox-relay heal --all`, to send the rows that it holds", name, t.Name)
}

// GrantRead is the SQL that lets a role, given as SQL spells it, scan a table.
func GrantRead(table TableName, role string) string {
	return fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %[3]s; GRANT SELECT ON %[2]s TO %[3]s;", quote(table.Schema), table, role)
}

// HasRows reports whether the table holds any row.
func (t *Table) HasRows(ctx context.Context, db DB) (has bool, err error) {
	err = db.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+t.Name.String()+")").Scan(&has)
	return has, err
}
