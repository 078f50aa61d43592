package relay

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// standbyPoll is how often a standby looks at the lock. Waiting on the lock
// instead would hold a snapshot open, and with it hold back vacuum.
const standbyPoll = 250 * time.Millisecond

// evictEvery is how often it looks for a silent leader that the server has missed.
const evictEvery = 3 * time.Second

// standBy returns once this relay should try to lead. Until then it holds one
// ordinary connection, and so takes no WAL sender from a real replica.
func (p *process) standBy(ctx context.Context) error {
	st, err := store.Open(p.DatabaseURL, p.Schema, "outbox-relay standby", 1)
	if err != nil {
		return err
	}
	defer st.Close()
	server, err := p.checkFit(ctx, st)
	if err != nil {
		return err
	}

	evictAt := time.Now()
	for began, checked := time.Now(), false; ; checked = true {
		p.Monitor.expectOnly(mainLoop)
		if p.rotate(); p.moved() {
			return errReconnect
		}
		l, err := st.Leadership(ctx)
		if err != nil {
			return err
		}
		p.Monitor.heard()
		if p.mayLead(l) {
			if l.Successor != p.name {
				p.Monitor.unsettle("taking the lead")
			}
			return nil
		}
		if !checked {
			if err := p.checkSuccession(ctx, st); err != nil {
				return err
			}
		}
		if l.Held && time.Now().After(evictAt) {
			if err := st.EvictIdleLeader(ctx); err != nil {
				return err
			}
			evictAt = time.Now().Add(evictEvery)
		}
		if l.Held && l.Settings == p.settings {
			p.newcomer = false
		}
		doing := "standing by"
		if p.newcomer {
			doing = "asking the leader to make way"
			// In a rolling deploy, events should be routed by the new settings at once.
			if err := st.AskToLead(ctx, p.settings); err != nil {
				return err
			}
		} else if p.Drain {
			if err := p.awaitLeader(ctx, st, server, began); err != nil {
				return err
			}
		}
		p.working(ctx, st, doing)
		if err := sleep(ctx, standbyPoll); err != nil {
			return err
		}
	}
}
