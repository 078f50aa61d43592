package portal

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneTenantsRequestsDoNotHoldUpAnothers(t *testing.T) {
	var all turns
	var leaving []func()
	for _, tenant := range []string{"busy", "busy", "busy", "other"} {
		leave, ok := all.take(t.Context(), tenant)
		require.True(t, ok)
		leaving = append(leaving, leave)
	}
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, ok := all.take(brief, "busy")
	require.False(t, ok)
	for _, leave := range leaving {
		leave()
	}
	require.Empty(t, all.queues)
}

func TestATenantsQueueHasAnEnd(t *testing.T) {
	var all turns
	all.count("busy", mostMembers)
	_, ok := all.take(t.Context(), "busy")
	require.False(t, ok)
	require.Equal(t, mostMembers, all.queues["busy"].members)
}
