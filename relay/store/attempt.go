package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5"
)

// Attempt is one request.
type Attempt struct {
	EventID   string
	Endpoint  string
	Number    int
	StartedAt time.Time
	Duration  time.Duration
	Status    int // 0: no answer
	Error     string
	Response  string
}

// insertAttempts writes COPY's binary format itself. Every delivery comes
// this way, and the driver's encoding of each value took most of a commit's CPU.
func (s *Store) insertAttempts(ctx context.Context, tx pgx.Tx, attempts []Attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	const signature, flagsAndExtension, end = "PGCOPY\n\xff\r\n\x00", "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	rows := append(make(copyData, 0, 128*len(attempts)), signature+flagsAndExtension...)
	for i := range attempts {
		a := &attempts[i]
		rows = rows.row(8).text(a.EventID).text(a.Endpoint).integer(a.Number).time(a.StartedAt).integer(int(a.Duration.Milliseconds()))
		if a.Status == 0 {
			rows = rows.null()
		} else {
			rows = rows.integer(a.Status)
		}
		rows = rows.textOrNull(a.Error).textOrNull(a.Response)
	}
	_, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(append(rows, end...)), s.sql(`
		COPY {schema}.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code, error, response) FROM STDIN BINARY`))
	return err
}

// copyData is rows for COPY. Each starts with its number of fields, and each field with its length.
type copyData []byte

func (c copyData) row(fields uint16) copyData { return binary.BigEndian.AppendUint16(c, fields) }
func (c copyData) word(n int) copyData        { return binary.BigEndian.AppendUint32(c, uint32(n)) }
func (c copyData) null() copyData             { return c.word(-1) }
func (c copyData) integer(n int) copyData     { return c.word(4).word(n) }
func (c copyData) text(s string) copyData     { return append(c.word(len(s)), s...) }

func (c copyData) textOrNull(s string) copyData {
	if s == "" {
		return c.null()
	}
	return c.text(s)
}

func (c copyData) time(t time.Time) copyData {
	const year2000 = 946_684_800_000_000 // where Postgres starts counting microseconds
	return binary.BigEndian.AppendUint64(c.word(8), uint64(t.UnixMicro()-year2000))
}
