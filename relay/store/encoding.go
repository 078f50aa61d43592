package store

import (
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
)

// fitEncoding reduces the text that came from receivers to ASCII, unless the
// database can hold any. One character that its encoding lacks would fail the
// commit, and again after each retry. An event's own text came from there.
func (b *Batch) fitEncoding(tx pgx.Tx) {
	if holdsAnyText(tx) {
		return
	}
	for i := range b.Attempts {
		a := &b.Attempts[i]
		a.Error, a.Response = toASCII(a.Error), toASCII(a.Response)
	}
	for _, rows := range [][]Delivery{b.Parked, b.Joined, b.Failed} {
		for i := range rows {
			rows[i].LastError = toASCII(rows[i].LastError)
		}
	}
}

func holdsAnyText(tx pgx.Tx) bool {
	return tx.Conn().PgConn().ParameterStatus("server_encoding") == "UTF8"
}

func toASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}
