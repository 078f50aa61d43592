//go:build slow

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestCopySendsNothingUntilItIsClaimed(t *testing.T) {
	t.Parallel()
	for difference, makeCopy := range waysToCopy {
		for how, sent := range map[string][]string{
			"--resume": {"sent", "parked", "unread", "unclaimed", "claimed"},
			"--fresh":  {"sent", "claimed"},
		} {
			t.Run(difference+" "+how, func(t *testing.T) {
				original := harness.New(t)
				leaveWork(original)
				w := makeCopy(original)
				w.Insert("", "unclaimed")
				r := w.Start()
				awaitComplaint(w, r, difference)
				require.Contains(t, r.Log(), "outbox-relay claim "+how)
				require.Len(t, w.Receiver.Requests(), 1)

				w.Must("claim", how)
				w.Insert("", "claimed")
				requireEachOnce(w, sent...)
				awaitNoComplaint(w)

				// Not even the widest scan brings back what was sent or dropped.
				w.Must("heal", "--all")
				awaitHealed(w, "an operator asked")
				requireEachOnce(w, sent...)
			})
		}
	}
}
