package relay

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFifoKeepsOrderInBoundedMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f fifo[int]
		pushed, popped, longest := 0, 0, 0
		for _, push := range rapid.SliceOfN(rapid.Bool(), 0, 500).Draw(t, "pushes") {
			if push {
				f.push(pushed)
				pushed++
			} else if popped < pushed {
				require.Equal(t, popped, f.pop())
				popped++
			}
			longest = max(longest, pushed-popped)
			require.Equal(t, pushed-popped, f.len())
			require.LessOrEqual(t, len(f.items), 2*longest+1)
		}
	})
}
