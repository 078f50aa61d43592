package admin

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneTenantsRequestsDoNotHoldUpAnothers(t *testing.T) {
	all := turns{each: 3}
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
	all := turns{each: 3}
	all.count("busy", mostMembers)
	_, ok := all.take(t.Context(), "busy")
	require.False(t, ok)
	require.Equal(t, mostMembers, all.queues["busy"].members)
}

func TestOneTenantsHeavyWorkLeavesAPlaceForAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := new(Admin).Portal(nil)
		begin := func(tenant string) (end func(), ok bool) {
			return (&Tenant{portal: p, grant: Grant{Tenant: tenant}}).beginHeavy()
		}
		end, ok := begin("busy")
		require.True(t, ok)
		_, ok = begin("busy")
		require.False(t, ok)
		_, ok = begin("other")
		require.True(t, ok)
		_, ok = begin("third")
		require.False(t, ok, "the replica has two places")

		time.AfterFunc(heavyPatience/2, end)
		_, ok = begin("third")
		require.True(t, ok)
	})
}
