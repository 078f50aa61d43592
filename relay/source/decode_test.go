package source

import (
	"strings"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"
)

func TestRenamedColumnIsFoundByItsPlaceOnlyWhereThatIsSure(t *testing.T) {
	table := Table{layout: "id\x00note\x00payload\x00key"}
	table.columns[fieldPayload], table.columns[fieldKey] = "payload", "key"
	for _, c := range []struct {
		streamed string
		field    field
		want     int
	}{
		{"payload id", fieldPayload, 0},
		{"id note body key", fieldPayload, 2},
		{"id note body key added", fieldPayload, 2},
		{"id body key added", fieldPayload, -1},
		{"id note key", fieldPayload, -1},
		{"id note", fieldPayload, -1},
		{"id note payload other", fieldKey, -1},
		{"id note payload key", fieldTenant, -1},
	} {
		var streamed []*pglogrepl.RelationMessageColumn
		for name := range strings.FieldsSeq(c.streamed) {
			streamed = append(streamed, &pglogrepl.RelationMessageColumn{Name: name})
		}
		require.Equal(t, c.want, table.place(c.field, streamed), c.streamed)
	}
}
