package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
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
	order   string             // sorts rows by insertion, as nearly as the table allows
}

// Describe looks the tables up and checks that the relay can read them.
func Describe(ctx context.Context, db DB, schema string, a Adoption) (Outbox, error) {
	o, err := DescribeAdopted(ctx, db, schema, a)
	if err != nil {
		return o, err
	}
	own := Table{Name: EventsTable(schema)}
	err = own.describe(ctx, db, nil)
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
	err = t.describe(ctx, db, mapping)
	o.Tables, o.Adoption = []Table{t}, Adoption{Table: t.Name.String(), Columns: a.Columns}
	return o, err
}

func (o Outbox) tableOIDs() (oids []uint32) {
	for _, t := range o.Tables {
		oids = append(oids, t.OID)
	}
	return oids
}

// Mapping says which column supplies each field, in the form of OUTBOX_COLUMNS.
func (t *Table) Mapping() string {
	var pairs []string
	for f, column := range t.columns {
		if column != "" {
			pairs = append(pairs, fieldNames[f]+"="+column)
		}
	}
	return strings.Join(pairs, ",")
}

type column struct {
	Name      string
	Type      uint32
	Generated bool
}

func (t *Table) describe(ctx context.Context, db DB, mapping Columns) error {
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
		return fmt.Errorf(`table %s does not exist: create it, or correct OUTBOX_TABLE, where a name with capitals needs double quotes`, t.Name)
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

	rows, _ := db.Query(ctx, `
		SELECT attname::text, coalesce(nullif(typbasetype, 0), atttypid), attgenerated <> ''
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
		WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.OID)
	columns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[column])
	if err != nil {
		return fmt.Errorf("read the columns of %s: %w", t.Name, err)
	}
	return t.mapColumns(columns, mapping)
}

func (t *Table) mapColumns(columns []column, mapping Columns) error {
	for f, name := range fieldNames {
		wanted, explicit := mapping[name]
		if !explicit {
			wanted = name
		}
		c := findColumn(columns, wanted)
		if c == nil && !explicit {
			c = findColumn(columns, debeziumNames[f])
		}
		required := field(f) < fieldKey || explicit && wanted != ""
		isTime := c != nil && (c.Type == pgtype.TimestamptzOID || c.Type == pgtype.TimestampOID)
		switch {
		case c == nil && required:
			return fmt.Errorf("table %s has no column %q: name the right one in OUTBOX_COLUMNS, as in %s=my_column", t.Name, wanted, name)
		case c == nil:
			continue
		case c.Generated:
			return fmt.Errorf("column %q of %s is generated, so it is not in the stream: map %s to an ordinary column in OUTBOX_COLUMNS", c.Name, t.Name, name)
		case field(f) >= fieldDeliverAt && !isTime && (explicit || field(f) == fieldDeliverAt):
			return fmt.Errorf("column %q of %s is not a timestamp: map %[3]s to one in OUTBOX_COLUMNS, or turn it off with %[3]s=", c.Name, t.Name, name)
		case field(f) >= fieldDeliverAt && !isTime:
			continue
		}
		t.columns[f] = c.Name
	}
	t.order = insertionOrder(columns, t.columns)
	return nil
}

// findColumn prefers an exact match, then ignores case.
func findColumn(columns []column, name string) *column {
	i := slices.IndexFunc(columns, func(c column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &columns[i]
}

// insertionOrder picks the best evidence of when a row was inserted: a counter,
// else a timestamp, and then its transaction, statement and place on disk.
func insertionOrder(columns []column, mapped [fieldCount]string) string {
	for _, name := range []string{"insert_order", mapped[fieldID]} {
		if c := findColumn(columns, name); c != nil && (c.Type == pgtype.Int8OID || c.Type == pgtype.Int4OID) {
			return quote(c.Name)
		}
	}
	order := rowAge + " DESC, cmin::text::bigint, ctid"
	if mapped[fieldCreatedAt] != "" {
		return quote(mapped[fieldCreatedAt]) + ", " + order
	}
	return order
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
