package source

import (
	"encoding/binary"
	"errors"

	"github.com/jackc/pglogrepl"
)

var errInsert = errors.New("an insert is cut short or malformed")

// parseInsert reads a pgoutput Insert message. It appends each column to
// columns: nil for NULL, or else a part of the message. pglogrepl would make two
// allocations a column, which was a fifteenth of the relay's CPU.
func parseInsert(message []byte, columns [][]byte) (relationID uint32, _ [][]byte, _ error) {
	// Its type, the relation, 'N' for a new tuple, and the number of columns.
	if len(message) < 8 || message[5] != 'N' {
		return 0, nil, errInsert
	}
	rest := message[8:]
	for range binary.BigEndian.Uint16(message[6:]) {
		switch {
		case len(rest) > 0 && rest[0] == pglogrepl.TupleDataTypeNull:
			columns, rest = append(columns, nil), rest[1:]
		case len(rest) >= 5 && rest[0] == pglogrepl.TupleDataTypeText && int64(binary.BigEndian.Uint32(rest[1:])) <= int64(len(rest)-5):
			end := 5 + int(binary.BigEndian.Uint32(rest[1:]))
			columns, rest = append(columns, rest[5:end:end]), rest[end:]
		case len(rest) > 0 && rest[0] == pglogrepl.TupleDataTypeToast:
			// A value that the WAL lacks. Like NULL, it makes a dead delivery with the reason rather than a stall.
			columns, rest = append(columns, nil), rest[1:]
		default:
			return 0, nil, errInsert
		}
	}
	return binary.BigEndian.Uint32(message[1:]), columns, nil
}
