package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	writerCount = 8
	// maxBacklog is how far the writers get ahead before they slow down. Without
	// it, a relay on a busy machine would take longer to recover from each fault.
	maxBacklog = 10_000
)

// writers are the application. They shrug off errors: only the database knows what was committed.
type writers struct {
	url    string
	target int64
	rate   float64 // events a second
	sent   *atomic.Int64

	begun     atomic.Int64 // transactions
	committed atomic.Int64 // events that are known to be
	lastError atomic.Pointer[error]

	resting atomic.Bool
	cancel  context.CancelFunc
	group   sync.WaitGroup
}

func (w *writers) start(ctx context.Context, random *rand.Rand) {
	ctx, w.cancel = context.WithCancel(ctx)
	for range writerCount {
		own := fork(random)
		w.group.Go(func() {
			for ctx.Err() == nil {
				if err := w.write(ctx, own); err != nil {
					w.lastError.Store(&err)
					_ = sleep(ctx, 50*time.Millisecond)
				}
			}
		})
	}
}

// write uses one connection until it fails or ctx ends.
func (w *writers) write(ctx context.Context, random *rand.Rand) error {
	conn, err := pgx.Connect(ctx, w.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// The longest is more than the relay holds in memory, so that it commits within a transaction.
	bulk := int(min(max(w.target/20, 10), 6000))
	for next := time.Now(); sleep(ctx, time.Until(next)) == nil; {
		if w.resting.Load() {
			next = time.Now().Add(10 * time.Millisecond)
			continue
		}
		t := newTransaction(random, txName(w.begun.Add(1)), bulk)
		// A commit that was abandoned could land after the last look at the table.
		running, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		err := t.run(running, conn)
		cancel()
		if err != nil {
			return err
		}
		if t.rollBack {
			continue
		}
		rate := w.rate / writerCount
		if n := w.committed.Add(int64(len(t.rows.ids))); n > w.target || n-w.sent.Load() > maxBacklog {
			rate /= 8
		}
		next = next.Add(time.Duration(float64(len(t.rows.ids)) / rate * float64(time.Second)))
		// Neither a bulk insert nor a hold-up is made up for in full.
		if wait := time.Until(next); wait.Abs() > time.Second {
			next = time.Now().Add(min(max(wait, -time.Second), time.Second))
		}
	}
	return nil
}

func (w *writers) stop() {
	w.cancel()
	w.group.Wait()
}
