package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const writerCount = 8

// writers are the application. They shrug off errors: only the database knows what was committed.
type writers struct {
	url    string
	target int64
	rate   float64 // events a second

	begun     atomic.Int64 // transactions
	committed atomic.Int64 // events that are known to be
	lastError atomic.Pointer[error]

	cancel context.CancelFunc
	group  sync.WaitGroup
}

func startWriters(ctx context.Context, url string, target int, rate float64, random *rand.Rand) *writers {
	w := &writers{url: url, target: int64(target), rate: rate}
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
	return w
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
		if w.committed.Add(int64(len(t.rows.ids))) > w.target {
			rate /= 4 // just enough for the faults that are left
		}
		next = next.Add(time.Duration(float64(len(t.rows.ids)) / rate * float64(time.Second)))
		// After a bulk insert, keep up a trickle.
		if limit := time.Now().Add(time.Second); next.After(limit) {
			next = limit
		}
	}
	return nil
}

func (w *writers) stop() {
	w.cancel()
	w.group.Wait()
}
