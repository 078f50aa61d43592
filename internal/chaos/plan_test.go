package chaos

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func plannedKinds(seed uint64, kinds []Kind, n int) (planned []Kind) {
	for _, b := range plan(rand.New(rand.NewPCG(seed, 0)), kinds, n) {
		planned = append(planned, b.kind)
	}
	return planned
}

func TestPlanFollowsItsSeed(t *testing.T) {
	require.Equal(t, plannedKinds(1, Kinds(), 100), plannedKinds(1, Kinds(), 100))
	require.NotEqual(t, plannedKinds(1, Kinds(), 100), plannedKinds(2, Kinds(), 100))
}

func TestPlanHasEachKindAskedForAndNoOther(t *testing.T) {
	require.ElementsMatch(t, Kinds(), plannedKinds(1, Kinds(), len(Kinds())))
	require.Equal(t, []Kind{Cut, Cut, Cut}, plannedKinds(1, []Kind{Cut}, 3))
	require.Len(t, plannedKinds(1, Kinds(), 2), 2)
}
