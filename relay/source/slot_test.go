package source

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSlotNameFitsPostgresForTheLongestSchemaInAnyDatabase(t *testing.T) {
	schema := strings.Repeat("s", 40)
	require.Equal(t, "outbox_relay_"+schema+"_999999999", SlotName(schema, 999_999_999))
	require.LessOrEqual(t, len(SlotName(schema, math.MaxUint32)), 63)
	require.NotEqual(t, SlotName(schema, math.MaxUint32), SlotName(schema, math.MaxUint32-1))
}
