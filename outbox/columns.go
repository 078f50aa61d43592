package outbox

import (
	"encoding/json"
	"strings"
	"time"
)

// insertRows takes an array for each column, so that one prepared statement
// serves any number of events. The arrays advance together, in order. An unnest
// in FROM would first copy each to a store of its own, which takes a fifth longer.
const insertRows = ` (id, type, payload, key, tenant, headers, deliver_at)
SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::json[]), unnest($4::text[]), unnest($5::text[]),
	unnest($6::jsonb[]), unnest($7::timestamptz[])`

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
