package chaos

import (
	"context"
	"syscall"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/proxy"
)

// eviction is how long Postgres lets a silent leader keep its lock.
const eviction = 20 * time.Second

func (r *run) kill(ctx context.Context) error {
	relay, err := r.victim(ctx)
	if err != nil {
		return err
	}
	relay.Kill()
	return r.launch(ctx, relay)
}

func (r *run) stopCleanly(ctx context.Context) error {
	relay, err := r.victim(ctx)
	if err != nil {
		return err
	}
	stopping, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := relay.Stop(stopping); err != nil {
		return err
	}
	return r.launch(ctx, relay)
}

// freeze lasts, at times, long enough for the requests in flight to time out.
func (r *run) freeze(ctx context.Context) error {
	relay, err := r.victim(ctx)
	if err != nil {
		return err
	}
	return r.whileFrozen(relay, false, func() error { return sleep(ctx, upTo(r.random, requestTimeout*3/2)) })
}

func (r *run) whileFrozen(relay *replica, replaced bool, wait func() error) error {
	froze := time.Now()
	relay.Signal(syscall.SIGSTOP)
	defer relay.Signal(syscall.SIGCONT)
	err := wait()
	r.history.Freezes = append(r.history.Freezes, Freeze{Span{froze, time.Now()}, replaced})
	return err
}

// freezePastEviction thaws the leader only once another relay is at work.
func (r *run) freezePastEviction(ctx context.Context) error {
	for range 3 {
		relay, err := r.leader(ctx)
		if err != nil {
			return err
		}
		froze := time.Now()
		err = r.whileFrozen(relay, true, func() error { return r.awaitSlot(ctx) })
		// A quick takeover means that an earlier fault had cost it the lead already.
		if err != nil || time.Since(froze) > eviction*3/4 {
			return err
		}
	}
	return nil
}

func (r *run) cut(ctx context.Context) error { return r.breakLinks(ctx, (*proxy.Proxy).Cut) }

func (r *run) silence(ctx context.Context) error { return r.breakLinks(ctx, (*proxy.Proxy).Silence) }

// breakLinks breaks a relay's replication connection, its others, or both.
func (r *run) breakLinks(ctx context.Context, damage func(*proxy.Proxy)) error {
	relay, err := r.leader(ctx)
	if err != nil {
		return err
	}
	choices := [][]*proxy.Proxy{{relay.replication}, {relay.queries}, {relay.replication, relay.queries}}
	for _, p := range choices[r.random.IntN(len(choices))] {
		damage(p)
	}
	return nil
}

func (r *run) outage(ctx context.Context) error {
	r.receiver.set(1, true)
	defer r.receiver.set(1, false)
	return sleep(ctx, upTo(r.random, 3*time.Second))
}
