package source

import (
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"
)

const someInsert = "I\x00\x00\x40\x01N\x00\x04t\x00\x00\x00\x02idnt\x00\x00\x00\x00u"

func TestInsertTellsNullFromEmptyAndRefusesEveryCut(t *testing.T) {
	relation, columns, err := parseInsert([]byte(someInsert), nil)
	require.NoError(t, err)
	require.EqualValues(t, 0x4001, relation)
	require.Equal(t, [][]byte{[]byte("id"), nil, {}, nil}, columns)
	for end := range len(someInsert) {
		_, _, err := parseInsert([]byte(someInsert[:end]), nil)
		require.ErrorIs(t, err, errInsert, end)
	}
}

func FuzzInsertAgreesWithPglogrepl(f *testing.F) {
	f.Add([]byte(someInsert[1:]))
	f.Add([]byte("\x00\x00\x40\x01N\x00\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		message := append([]byte{'I'}, body...)
		relation, columns, err := parseInsert(message, nil)
		// pglogrepl refuses a row of no columns, which Postgres allows.
		if err != nil || len(columns) == 0 {
			return
		}
		parsed, err := pglogrepl.Parse(message)
		require.NoError(t, err)
		want := parsed.(*pglogrepl.InsertMessage)
		require.Equal(t, want.RelationID, relation)
		require.Len(t, columns, len(want.Tuple.Columns))
		for i, column := range want.Tuple.Columns {
			require.Equal(t, column.Data, columns[i])
		}
	})
}
