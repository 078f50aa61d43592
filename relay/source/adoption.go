package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// TableName is a table's schema and name, as the catalog spells them.
type TableName struct{ Schema, Table string }

// eventsTable is the relay's own outbox table.
func eventsTable(schema string) TableName { return TableName{schema, "events"} }

// String is the name as SQL takes it.
func (n TableName) String() string { return quote(n.Schema, n.Table) }

const identifier = `("(?:[^"\x00]|"")+"|[\pL_][\pL\pN_$]*)`

var tableNameSyntax = regexp.MustCompile(`^\s*(?:` + identifier + `\s*\.\s*)?` + identifier + `\s*$`)

// parseTableName reads a name by the rules of SQL, in schema public unless it says otherwise.
func parseTableName(text string) (TableName, error) {
	parts := tableNameSyntax.FindStringSubmatch(text)
	if parts == nil {
		return TableName{}, fmt.Errorf(`%q is not a table name: write it as in SQL, such as public.outbox or app."OutboxEvent"`, text)
	}
	name := TableName{Schema: "public", Table: unquote(parts[2])}
	if parts[1] != "" {
		name.Schema = unquote(parts[1])
	}
	return name, nil
}

// unquote folds a bare identifier as Postgres does, which is ASCII only.
func unquote(id string) string {
	if id[0] == '"' {
		return strings.ReplaceAll(id[1:len(id)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, id)
}

// field is a part of an event that a column can supply.
type field int

const (
	fieldID field = iota
	fieldType
	fieldPayload
	fieldKey // this one and those after it are optional
	fieldTenant
	fieldHeaders
	fieldDeliverAt
	fieldCreatedAt
	fieldCount
)

var fieldNames = [fieldCount]string{"id", "type", "payload", "key", "tenant", "headers", "deliver_at", "created_at"}

// debeziumNames are the columns that a field falls back to.
var debeziumNames = [fieldCount]string{fieldType: "aggregatetype", fieldKey: "aggregateid", fieldCreatedAt: "timestamp"}

// Columns maps fields to columns, where their names differ. An empty column turns a field off.
type Columns map[string]string

// ParseColumns reads a list such as "id=event_id, payload=body".
func ParseColumns(text string) (Columns, error) {
	columns := Columns{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if pair = strings.TrimSpace(pair); pair == "" {
			continue
		}
		name, column, ok := strings.Cut(pair, "=")
		name, column = strings.ToLower(strings.TrimSpace(name)), strings.Trim(strings.TrimSpace(column), `"`)
		f := field(slices.Index(fieldNames[:], name))
		_, twice := columns[name]
		switch {
		case !ok || f < 0:
			return nil, fmt.Errorf("%q is not FIELD=COLUMN: the fields are %s, as in payload=body", pair, strings.Join(fieldNames[:], ", "))
		case twice:
			return nil, fmt.Errorf("field %s is mapped twice: keep one", name)
		case column == "" && f < fieldKey:
			return nil, fmt.Errorf("field %s is required: name its column", name)
		}
		columns[name] = column
	}
	return columns, nil
}

// Adoption names an existing table to read beside the relay's own, in the
// words of OUTBOX_TABLE and OUTBOX_COLUMNS. The zero value names none.
type Adoption struct {
	Table   string
	Columns string
}

// Or is a, unless it names no table. A table stays adopted when its variables
// vanish, since dropping it in silence would lose its events.
func (a Adoption) Or(stored Adoption) Adoption {
	if a.Table == "" {
		return stored
	}
	return a
}

// Tables lists the tables to publish. An adopted one comes first: where both
// are in use, it is the one being left behind.
func (a Adoption) Tables(schema string) ([]TableName, error) {
	own := eventsTable(schema)
	if a.Table == "" {
		return []TableName{own}, nil
	}
	name, err := parseTableName(a.Table)
	if err != nil || name == own {
		return []TableName{own}, err
	}
	return []TableName{name, own}, nil
}
