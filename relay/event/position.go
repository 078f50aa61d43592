package event

import "github.com/jackc/pglogrepl"

// Position is a row's place in commit order. A row's own LSN won't do: it goes
// backwards between transactions, and the rows of a COPY share one.
type Position struct {
	LSN     pglogrepl.LSN // of the transaction's commit record
	Ordinal int64         // counts the transaction's rows, from 1
}

// After reports whether p comes later than q.
func (p Position) After(q Position) bool {
	return p.LSN > q.LSN || p.LSN == q.LSN && p.Ordinal > q.Ordinal
}
