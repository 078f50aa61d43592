package relay

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// state is what the relay last said of itself, so that it says it once.
type state struct {
	message string
	reason  string
	at      time.Time
}

// waiting tells the log and the status command why the relay can't go on.
// A lasting reason is repeated once a minute.
func (p *process) waiting(ctx context.Context, reason string) {
	if p.state.reason == reason && time.Since(p.state.at) < time.Minute {
		return
	}
	p.state = state{message: "waiting", reason: reason, at: time.Now()}
	p.log.Warn("waiting", zap.String("reason", reason))

	// The fault may be that Postgres is away, and then the log has to do.
	if st, err := store.Open(p.DatabaseURL, p.Schema, "outbox-relay", 1); err == nil {
		defer st.Close()
		p.report(ctx, st, reason)
	}
}

// working says that the relay is streaming or standing by.
func (p *process) working(ctx context.Context, st *store.Store, message string, fields ...zap.Field) {
	if p.state.message != message {
		p.state = state{message: message}
		p.report(ctx, st, "")
		p.log.Info(message, fields...)
	}
}

func (p *process) report(ctx context.Context, st *store.Store, reason string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := st.ReportWaiting(ctx, p.name, reason); err != nil {
		p.log.Debug("could not store the relay's state", zap.Error(err))
	}
}
