//go:build slow

package e2e

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// flaky refuses a request, and sometimes answers slowly, as the seed decides.
func flaky(seed uint64) harness.Answer {
	return func(r *harness.Request, _ http.Header) int {
		h := fnv.New64a()
		fmt.Fprint(h, r.ID, "/", r.Attempt)
		dice := rand.New(rand.NewPCG(seed, h.Sum64()))
		if dice.IntN(20) == 0 {
			time.Sleep(time.Duration(dice.IntN(100)) * time.Millisecond)
		}
		if dice.IntN(3) == 0 {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}
}

// REPAIR_SEED picks another series of commands and refusals.
func TestRepairsRacingALoadedRelayLoseAndBlockNothing(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("REPAIR_SEED"), 10, 64)
	const keys, rounds = 12, 25
	w := harness.New(t)
	w.AllowStored()
	w.Set("OUTBOX_ENDPOINT_RETRY=20ms")
	w.Migrate()
	bystander := w.AddEndpoint("bystander", "--retry", strings.Repeat("20ms,", 20))
	w.Receiver.Answer(flaky(seed))
	bystander.Answer(flaky(seed + 1))
	w.Run()

	write := func(round int) error {
		for batch := range 6 {
			_, err := w.DB.Exec(t.Context(), `INSERT INTO outbox.events (id, type, key, payload)
				SELECT concat_ws('-', key, $1::int, $2::int), 'test', nullif(key, 'k0'), '{}'
				FROM pg_sleep(0.02), generate_series(0, $3::int) i, concat('k', i) key`, round, batch, keys)
			if err != nil {
				return err
			}
		}
		return nil
	}

	// Only the keys k1 and k2 are erased, and only the default endpoint is repaired.
	dice := rand.New(rand.NewPCG(seed, 0))
	command := func() []string {
		waiting := harness.Value[string](w, `SELECT coalesce(min(event_id), 'k3-0-0') FROM outbox.deliveries WHERE endpoint = 'default' AND NOT blocked`)
		commands := [][]string{
			{"discard", "--endpoint=default", "--dead"},
			{"discard", "--endpoint=default", "--all"},
			{"discard", "--endpoint=default", "--event", waiting},
			{"replay", "--endpoint=default", "--dead"},
			{"replay", "--endpoint=default", "--since=500ms"},
			{"replay", "--endpoint=default", "--event", waiting},
			{"erase", "--key", fmt.Sprint("k", 1+dice.IntN(2))},
		}
		return commands[dice.IntN(len(commands))]
	}
	for round := range rounds {
		var racers errgroup.Group
		racers.Go(func() error { return write(round) })
		for _, args := range [][]string{command(), command()} {
			racers.Go(func() error {
				// An event may be finished by the time that it is named.
				if out := w.Command(nil, args...); out.Status != 0 && !namesNothing.MatchString(out.Stderr) {
					return fmt.Errorf("%v: %s", args, out.Stderr)
				}
				return nil
			})
		}
		require.NoError(t, racers.Wait())
		requireSoundLedger(w)
	}
	erase(w, "--key", "k1")
	w.Receiver.AnswerStatus(http.StatusOK)
	bystander.AnswerStatus(http.StatusOK)
	w.Quiesce()

	requireSoundLedger(w)
	require.Empty(t, tablesWith(w, "k1-"))
	require.Empty(t, harness.Values[string](w, `SELECT id FROM outbox.events WHERE id <> ALL ($1)
		AND id NOT IN (SELECT event_id FROM outbox.discards UNION ALL SELECT event_id FROM outbox.deliveries WHERE endpoint = 'default')`,
		w.Receiver.Accepted()), "these were lost")
	requireKeyOrder(w, harness.Values[string](w, `SELECT id FROM unnest($1::text[]) WITH ORDINALITY AS a (id, n) JOIN outbox.events USING (id) ORDER BY n`,
		bystander.Accepted()))
}

var namesNothing = regexp.MustCompile(`no pending or dead delivery|there is no event`)
