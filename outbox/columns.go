package outbox

import (
	"encoding/json"
	"strings"
	"time"
)

// insertRows takes an array for each column, so that one prepared statement
// serves any number of events. unnest yields rows in the arrays' order.
const insertRows = ` (id, type, payload, key, tenant, headers, deliver_at)
SELECT * FROM unnest($1::text[], $2::text[], $3::json[], $4::text[], $5::text[], $6::jsonb[], $7::timestamptz[])`

// columns returns each event's id, and the arguments of insertRows.
func columns(events []Event) (ids []string, args []any) {
	var id, kind, payload, key, tenant, headers, deliverAt array
	ids = make([]string, len(events))
	for i, e := range events {
		if ids[i] = e.ID; e.ID == "" {
			ids[i] = newID(time.Now())
		}
		id.add(ids[i])
		kind.add(e.Type)
		payload.add(string(e.Payload))
		key.add(e.Key)
		tenant.add(e.Tenant)
		headers.add(headersText(e.Headers))
		deliverAt.add(timeText(e.DeliverAt))
	}
	return ids, []any{id.end(), kind.end(), payload.end(), key.end(), tenant.end(), headers.end(), deliverAt.end()}
}

func headersText(headers map[string]string) string {
	if len(headers) == 0 {
		return ""
	}
	text, _ := json.Marshal(headers) // a map of strings always marshals
	return string(text)
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// array builds the text form of a Postgres array. A string is the one argument
// that every driver passes on unchanged: they differ on slices, and on JSON.
type array struct{ text strings.Builder }

var escapeElement = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// add appends an element, which is null if it is empty.
func (a *array) add(element string) {
	if a.text.Len() == 0 {
		a.text.WriteByte('{')
	} else {
		a.text.WriteByte(',')
	}
	if element == "" {
		a.text.WriteString("NULL")
		return
	}
	a.text.WriteByte('"')
	_, _ = escapeElement.WriteString(&a.text, element)
	a.text.WriteByte('"')
}

func (a *array) end() string {
	a.text.WriteByte('}')
	return a.text.String()
}
