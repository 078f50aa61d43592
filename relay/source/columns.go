package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

type column struct {
	Name      string
	Type      uint32 // of a domain, its base type
	Textual   bool
	Generated bool
}

func (c *column) is(types ...uint32) bool { return slices.Contains(types, c.Type) }

func (t *Table) readColumns(ctx context.Context, db DB) ([]column, error) {
	rows, _ := db.Query(ctx, `
		WITH RECURSIVE columns AS (
			SELECT attnum, attname, attgenerated, atttypid FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT attnum, attname, attgenerated, typbasetype FROM columns JOIN pg_type t ON t.oid = atttypid WHERE typtype = 'd')
		SELECT attname::text, atttypid, typcategory = 'S', attgenerated <> ''
		FROM columns JOIN pg_type t ON t.oid = atttypid WHERE typtype <> 'd' ORDER BY attnum`, t.OID)
	columns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[column])
	if err != nil {
		return nil, fmt.Errorf("read the columns of %s: %w", t.Name, err)
	}
	return columns, nil
}

func (t *Table) mapColumns(columns []column, mapping Columns) error {
	var streamed []string
	for _, c := range columns {
		if !c.Generated {
			streamed = append(streamed, c.Name)
		}
	}
	for f := range fieldCount {
		name := fieldNames[f]
		wanted, explicit := mapping[name]
		if !explicit {
			wanted = name
		}
		c := findColumn(columns, wanted)
		if c == nil && !explicit {
			c = findColumn(columns, debeziumNames[f])
		}
		fix := "map " + name + " to another in OUTBOX_COLUMNS"
		if f >= fieldKey {
			fix += ", or turn it off with " + name + "="
		}
		switch {
		case c == nil && (f < fieldKey || explicit && wanted != ""):
			return fmt.Errorf("table %s has no column %q, only %s: name the right one in OUTBOX_COLUMNS, as in %s=my_column",
				t.Name, wanted, strings.Join(streamed, ", "), name)
		case c == nil:
			continue
		case f >= fieldDeliverAt && !c.is(pgtype.TimestamptzOID, pgtype.TimestampOID):
			if f == fieldCreatedAt && !explicit {
				continue // the event can do without
			}
			return fmt.Errorf("column %q of %s is not a timestamp: %s", c.Name, t.Name, fix)
		case c.Generated:
			return fmt.Errorf("column %q of %s is generated, so it is not in the stream: %s", c.Name, t.Name, fix)
		case (f == fieldPayload || f == fieldHeaders) && !c.holdsJSON(f):
			return fmt.Errorf("column %q of %s has a type that can't hold JSON: %s", c.Name, t.Name, fix)
		}
		t.columns[f], t.types[f] = c.Name, c.Type
	}
	t.order = insertionOrder(columns, t.columns)
	if t.Adopted {
		t.layout = strings.Join(streamed, "\x00")
	}
	return nil
}

func (c *column) holdsJSON(f field) bool {
	return c.Textual || c.is(pgtype.JSONOID, pgtype.JSONBOID) || f == fieldPayload && c.is(pgtype.ByteaOID)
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
		if c := findColumn(columns, name); c != nil && c.is(pgtype.Int8OID, pgtype.Int4OID) {
			return quote(c.Name)
		}
	}
	order := rowAge + " DESC, cmin::text::bigint, ctid"
	if mapped[fieldCreatedAt] != "" {
		return quote(mapped[fieldCreatedAt]) + ", " + order
	}
	return order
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

// IDColumn is the column that supplies the event's id.
func (t *Table) IDColumn() string { return t.columns[fieldID] }
