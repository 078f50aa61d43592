package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Another name would abandon users' slots, with the events in them.
func TestSlotNameIsCutShortAsPostgresCutsIt(t *testing.T) {
	schema := strings.Repeat("s", 40)
	require.Equal(t, "outbox_relay_"+schema+"_999999999", SlotName(schema, 999_999_999))
	require.Equal(t, "outbox_relay_"+schema+"_400000000", SlotName(schema, 4_000_000_001))
}
