package source

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// Selection picks the rows that meet all of its conditions. A zero field is no condition.
type Selection struct {
	ID, Type, Key, Tenant string
	// Since is the first created_at that is picked, and Until the first that is not.
	Since, Until time.Time

	// Only Read heeds these two.
	FromXID int64 // the first transaction whose rows are picked
	IDsOnly bool  // the events get no other field
}

// HasTimes reports whether the table's rows say when they were created.
func (t *Table) HasTimes() bool { return t.columns[fieldCreatedAt] != "" }

var uuidSpelling = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// Where spells a selection so that the table's indexes apply, and appends its
// parameters to args. No row meets a condition on a field that the table lacks.
func (t *Table) Where(s Selection, args ...any) (string, []any) {
	conditions := []string{"true"}
	add := func(f field, format string, value any) {
		if format == "" || t.columns[f] == "" {
			conditions = append(conditions, "false")
			return
		}
		args = append(args, value)
		conditions = append(conditions, fmt.Sprintf(format, quote(t.columns[f]), fmt.Sprint("$", len(args))))
	}
	for f, value := range [...]string{fieldID: s.ID, fieldType: s.Type, fieldKey: s.Key, fieldTenant: s.Tenant} {
		if value != "" {
			add(field(f), t.equality(field(f), value), value)
		}
	}
	if !s.Since.IsZero() {
		add(fieldCreatedAt, "%s >= %s::timestamptz", s.Since)
	}
	if !s.Until.IsZero() {
		add(fieldCreatedAt, "%s < %s::timestamptz", s.Until)
	}
	return strings.Join(conditions, " AND "), args
}

// equality is a format for a column and a parameter. It is empty if Postgres would spell none of the column's values so.
func (t *Table) equality(f field, value string) string {
	c := column{Type: t.types[f]}
	switch {
	case !t.Adopted && f == fieldKey:
		return "%[1]s <> '' AND hashtextextended(%[1]s, 0) = hashtextextended(%[2]s, 0) AND %[1]s = %[2]s"
	case !t.Adopted:
		return "%[1]s <> '' AND %[1]s = %[2]s"
	case c.is(pgtype.UUIDOID):
		if uuidSpelling.MatchString(value) {
			return "%s = %s::text::uuid"
		}
		return ""
	case c.is(pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID):
		if n, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(n, 10) == value {
			return "%s = %s::text::bigint"
		}
		return ""
	}
	return "%s::text = %s"
}
