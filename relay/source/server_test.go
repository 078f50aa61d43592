package source

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichSynchronousStandbyNamesMatchTheRelay(t *testing.T) {
	for setting, want := range map[string]bool{
		``:                          false,
		`standby1, standby2`:        false,
		`ANY 1 ("a*b", "outbox")`:   false,
		`"x""outbox-relay"`:         false,
		`*`:                         true,
		`"*"`:                       true,
		`FIRST 2 (a,*)`:             true,
		`ANY 1 (a, "Outbox-Relay")`: true,
	} {
		require.Equal(t, want, namesRelay(setting), setting)
	}
}

func TestSnapshotSeesAcrossAWraparound(t *testing.T) {
	const epoch = 7 << 32
	s := Snapshot{next: epoch + 10, running: []int64{epoch - 2, epoch + 5}}
	for xid, want := range map[uint32]bool{1<<32 - 3: true, 1<<32 - 2: false, 4: true, 5: false, 9: true, 10: false, 11: false} {
		require.Equal(t, want, s.Sees(xid), xid)
	}
	require.False(t, Snapshot{}.Sees(1<<32-1), "no snapshot has been taken")
}
