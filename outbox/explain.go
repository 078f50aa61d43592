package outbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
)

// explain adds the next step to a failed insert, or the event at fault.
// Postgres alone judges events, so good ones pay for no second check.
func explain(err error, table string, events []Event, ids []string) error {
	var state string
	var coded interface{ SQLState() string } // the errors of pgx and of lib/pq
	if errors.As(err, &coded) {
		state = coded.SQLState()
	}
	switch state {
	case "42P01", "3F000": // no such table, or schema
		return fmt.Errorf("outbox: %w: run `outbox-relay migrate` on this database, or name the relay's OUTBOX_SCHEMA with outbox.Schema", err)
	case "42501": // insufficient privilege
		return fmt.Errorf("outbox: %w: apply the grants that `outbox-relay schema --grant-app ROLE` prints", err)
	case "23505", "23514": // unique or check violation: the constraint's name gives the rule
		if i := refused(err, ids); i >= 0 {
			return fmt.Errorf("outbox: events[%d], with id %.128q: %w", i, ids[i], err)
		}
	case "22P02", "22P05", "22021", "08P01": // text that Postgres could not read
		for i, e := range events {
			if fault := e.unreadable(); fault != "" {
				return fmt.Errorf("outbox: events[%d]: %s: %w", i, fault, err)
			}
		}
	}
	return fmt.Errorf("outbox: insert into %s: %w", table, err)
}

// refused finds the event whose id the error's detail quotes, or gives -1.
func refused(err error, ids []string) int {
	var pgErr *pgconn.PgError
	if !errors.As(err, &pgErr) {
		return -1
	}
	// The id is the first value, after the columns' names if those are listed.
	_, values, _ := strings.Cut(pgErr.Detail, "(")
	if strings.HasPrefix(values, "id)=(") || strings.HasPrefix(values, "id, type, ") {
		_, values, _ = strings.Cut(values, "(")
	}
	return slices.IndexFunc(ids, func(id string) bool {
		return strings.HasPrefix(values, id+",") || strings.HasPrefix(values, id+")")
	})
}

// unreadable names the field that Postgres can't parse, if there is one.
func (e Event) unreadable() string {
	fields := [][2]string{{"ID", e.ID}, {"Type", e.Type}, {"Payload", string(e.Payload)}, {"Key", e.Key}, {"Tenant", e.Tenant}}
	for name, value := range e.Headers {
		fields = append(fields, [2]string{"Headers", name + value})
	}
	for _, field := range fields {
		if !utf8.ValidString(field[1]) || strings.ContainsRune(field[1], 0) {
			return field[0] + " must be UTF-8, with no NUL byte"
		}
	}
	if len(e.Payload) > 0 && !json.Valid(e.Payload) {
		return "Payload must be JSON, such as json.Marshal gives"
	}
	return ""
}
