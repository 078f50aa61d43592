package relay

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// A lasting reason to wait is stored again, because another relay may have replaced it.
	storeAgainAfter = 5 * time.Second
	// reportTimeout is short, since the fault may be that Postgres is away, and then the log has to do.
	reportTimeout = 2 * time.Second
)

// scanning is the one kind of work in which a relay is not ready.
const scanning = "scanning the table"

// state is what the relay last said of itself, in the log and for the status command.
type state struct {
	mu sync.Mutex

	message  string // what it is doing; empty while it waits
	outage   outage
	storedAt time.Time

	leading bool // it has fenced the checkpoint since it last stood by
	// ownReport is a stored reason that concerns this relay alone. What stops a
	// leader may stop the next one too, so only a leader withdraws that.
	ownReport bool
}

// setLeading marks the start of a term, or the end of one.
func (s *state) setLeading(leading bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leading, s.message = leading, ""
}

// waiting says why the relay can't go on.
func (p *process) waiting(ctx context.Context, reason string) {
	s := &p.state
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Monitor.say(false, reason)
	if s.message = ""; s.outage.isNews(reason, time.Now()) {
		s.storedAt = time.Time{}
		p.log.Warn("waiting", zap.String("reason", reason))
	}
	if time.Since(s.storedAt) < storeAgainAfter {
		return
	}
	s.ownReport = s.ownReport || !s.leading
	if p.report(ctx, nil, func(ctx context.Context, st *store.Store) error {
		return st.ReportWaiting(ctx, p.name, reason, s.leading)
	}) {
		s.storedAt, s.ownReport = time.Now(), !s.leading
	}
}

// working says what the relay is doing, and withdraws any reason to wait.
func (p *process) working(ctx context.Context, st *store.Store, message string, fields ...zap.Field) {
	s := &p.state
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.message == message {
		return
	}
	if (s.leading || s.ownReport) && !p.withdraw(ctx, st) {
		return // the caller's next round tries again
	}
	if began := s.outage.began; !began.IsZero() {
		fields = append(fields, zap.Duration("waited", time.Since(began).Round(time.Millisecond)))
	}
	s.message, s.outage = message, outage{}
	if message == scanning {
		p.Monitor.say(false, "scanning the table for unsent events, as after a first start or a lost slot: streaming follows by itself")
	} else {
		p.Monitor.heard()
		p.Monitor.say(true, message)
	}
	p.Monitor.start()
	p.log.Info(message, fields...)
}

// leave withdraws a reason that would outlive the relay that it concerns.
func (p *process) leave(ctx context.Context) {
	p.state.mu.Lock()
	defer p.state.mu.Unlock()
	if p.state.ownReport {
		p.state.leading = false
		p.withdraw(context.WithoutCancel(ctx), nil)
	}
}

func (p *process) withdraw(ctx context.Context, st *store.Store) bool {
	done := p.report(ctx, st, func(ctx context.Context, st *store.Store) error {
		return st.WithdrawWaiting(ctx, p.name, p.state.leading)
	})
	p.state.ownReport = p.state.ownReport && !done
	return done
}

// report runs write on st or, if that is nil, on a new connection. It returns whether that worked.
func (p *process) report(ctx context.Context, st *store.Store, write func(context.Context, *store.Store) error) bool {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	var err error
	if st == nil {
		if st, err = store.Open(p.DatabaseURL, p.Schema, "outbox-relay", 1); err != nil {
			return false
		}
		defer st.Close()
	}
	if err = write(ctx, st); err != nil {
		p.log.Debug("could not store the relay's state", zap.Error(err))
	}
	return err == nil
}
