package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Item is an event as a source found it.
type Item struct {
	Event    *event.Event
	Position event.Position // zero for a row read from the table
	XID      uint32         // of a row from the stream
	Writer   int64          // the 64-bit transaction id of a row from the table
	Adopted  bool           // read from an adopted table, not from its stream
	// MayRepeat says that the event may have been handled before.
	MayRepeat bool
}

// Scanned reports whether the item was read from the table.
func (i Item) Scanned() bool { return i.Position.Ordinal == 0 }

// Sources hand on items in batches of at most about this size.
const (
	batchItems = 256
	batchBytes = 256 << 10
)

// row is each field's value as Postgres spells it, or nil for NULL.
type row struct {
	values      [fieldCount][]byte
	payloadType uint32
}

const (
	maxID      = 128
	maxType    = 1 << 10
	maxTenant  = 1 << 10
	maxKey     = 1 << 20
	maxHeaders = 64 << 10
)

// event builds the row's event, which copies its bytes. No row fails: one
// that can't be sent becomes an event with a Problem, and is safe to store.
// Only an adopted table can hold such a row, as the relay's own has constraints.
func (r *row) event() *event.Event {
	e := &event.Event{
		ID:      string(r.values[fieldID]),
		Type:    string(r.values[fieldType]),
		Key:     string(r.values[fieldKey]),
		Tenant:  string(r.values[fieldTenant]),
		Payload: bytes.Clone(r.values[fieldPayload]),
		Headers: bytes.Clone(r.values[fieldHeaders]),
	}
	var problems []string
	problem := func(text string) { problems = append(problems, text) }

	if !validID(e.ID) {
		problem("its id is not 1 to 128 letters, digits, '_', '-' or ':'")
		e.ID = storableID(e.ID)
	}
	if e.Type == "" || len(e.Type) > maxType || strings.ContainsFunc(e.Type, unicode.IsControl) {
		problem("its type is missing, longer than 1 KiB or has control characters")
		e.Type = ""
	}
	if len(e.Key) > maxKey || len(e.Tenant) > maxTenant || len(e.Headers) > maxHeaders {
		problem("its key is longer than 1 MiB, its tenant than 1 KiB or its headers than 64 KiB")
		e.Key, e.Tenant, e.Headers = "", "", nil
	}
	var err error
	if e.Payload, err = checkPayload(e.Payload, r.payloadType); err != nil {
		problem(err.Error())
	}
	if e.CreatedAt, err = parseTime(r.values[fieldCreatedAt]); err != nil {
		problem("its created_at is not in the years 1 to 9999")
	}
	if e.DeliverAt, err = parseTime(r.values[fieldDeliverAt]); err != nil {
		problem("its deliver_at is not in the years 1 to 9999")
	}
	if problems != nil {
		e.Problem = "the row can't be sent: " + strings.Join(problems, "; ")
	}
	return e
}

func validID(id string) bool {
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-' && r != ':'
	})
}

// storableID shortens an id to fit an index. The hash keeps it from being taken for another row's repeat.
func storableID(id string) string {
	if len(id) <= maxID && utf8.ValidString(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s...%x", strings.ToValidUTF8(id[:min(len(id), maxID-19)], ""), sum[:8])
}

// checkPayload returns the bytes to keep, never nil, and why they can't be sent.
func checkPayload(payload []byte, typeOID uint32) ([]byte, error) {
	if payload == nil {
		return []byte{}, errors.New("its payload is null")
	}
	if typeOID == pgtype.ByteaOID {
		payload, _ = hex.AppendDecode([]byte{}, bytes.TrimPrefix(payload, []byte(`\x`)))
	}
	if len(payload) > event.MaxPayload {
		return []byte{}, fmt.Errorf("its payload of %d bytes is over the limit of 25 MiB", len(payload))
	}
	checked := typeOID == pgtype.JSONOID || typeOID == pgtype.JSONBOID
	if !checked && (!utf8.Valid(payload) || !json.Valid(payload)) {
		return payload, errors.New("its payload is not JSON in UTF-8")
	}
	if text := bytes.TrimLeft(payload, " \t\r\n"); len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return payload, errors.New("its payload is not a JSON object or array")
	}
	return payload, nil
}

// parseTime reads a timestamp in UTC. One without a zone is taken as UTC too.
func parseTime(text []byte) (time.Time, error) {
	if text == nil {
		return time.Time{}, nil
	}
	return time.Parse(time.DateTime, strings.TrimSuffix(string(text), "+00"))
}
