package admin

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRecentSharesOnlyWhatIsNewEnough(t *testing.T) {
	r, reads := newRecent[int](), 0
	get := func(maxAge time.Duration) int {
		n, err := r.get(t.Context(), maxAge, func(context.Context) (int, error) {
			reads++
			return reads, nil
		})
		require.NoError(t, err)
		return n
	}
	_, err := r.get(t.Context(), time.Hour, func(context.Context) (int, error) { return -1, errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.Equal(t, []int{1, 1, 2, 2}, []int{get(time.Hour), get(time.Hour), get(0), get(time.Hour)})
}
