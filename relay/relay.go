// Package relay is the engine: it elects a leader, reads the outbox, sends each
// event, and moves the slot only behind what is durable.
package relay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/digest"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/setup"
)

// Options configure Run.
type Options struct {
	setup.Target
	Migrate bool
	// Secrets returns the same pointer until they change. They override the target's.
	Secrets         func() *Secrets
	MaxInFlight     int
	ShutdownTimeout time.Duration
	// Drain makes Run return once all that is due has been tried.
	Drain bool
	// Monitor is kept up to date with the relay's health. It is required.
	Monitor *Monitor
}

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 2 * time.Second
	// drainPatience is how long a drain waits out a fault, since a job has to end.
	drainPatience = 10 * time.Second
)

// process is a relay, across all of its terms as leader.
type process struct {
	Options
	log      *zap.Logger
	digest   *zap.Logger // for what can happen to every delivery, endpoint or try
	client   *send.Client
	name     string
	settings string // a fingerprint of all that decides routing and sending

	secrets         atomic.Pointer[Secrets]
	defaultEndpoint atomic.Pointer[endpoint.Endpoint] // nil if there is none

	// newcomer is true until the relay has had its one chance to take over.
	newcomer  bool
	installed bool // the relay has seen its schema
	streamed  bool // in the latest term
	state     state
}

// Run relays events until ctx ends, and then stops cleanly. It waits out every
// fault, so it fails only in a drain, or if it is stuck.
func Run(ctx context.Context, o Options, log *zap.Logger) error {
	host, _ := os.Hostname()
	p := &process{
		Options: o, log: log,
		digest: digest.Wrap(log),
		client: send.NewClient(o.Sending),
		name:   fmt.Sprintf("%s (pid %d)", host, os.Getpid()),
		// Without an endpoint it could only collect, so it never displaces a relay that sends.
		newcomer: o.Secrets().Endpoint != nil,
	}
	defer p.client.Close()
	stopping := sync.OnceFunc(func() {
		o.Monitor.update(func() { o.Monitor.stopping = true })
		log.Info("stopping", zap.Duration("within", o.ShutdownTimeout))
	})
	defer context.AfterFunc(ctx, stopping)()
	err := p.supervise(ctx)
	if ctx.Err() != nil {
		stopping() // a quick stop could overtake it
	}
	_ = p.digest.Sync()
	if err == nil {
		p.leave(ctx)
		log.Info("stopped")
	}
	return err
}

// run is the one path of recovery: whatever went wrong, drop all state and load it again.
func (p *process) run(ctx context.Context) error {
	retry, failingSince := firstRetry, time.Now()
	for {
		began := time.Now()
		p.streamed = false
		p.state.setLeading(false)
		p.Monitor.expectOnly(mainLoop)
		p.move()
		err := p.standBy(ctx)
		if err == nil {
			p.Monitor.expectOnly(mainLoop)
			err = p.lead(ctx)
		}
		if !p.moved() { // a reconnection for a rotation is no lapse, unless it fails
			p.Monitor.unsettle(connecting)
		}
		switch {
		case errors.Is(err, errDrained):
			return nil
		case ctx.Err() != nil:
			if err != nil && !errors.Is(err, context.Canceled) {
				p.log.Warn("could not record everything before stopping; the rest will be sent again", zap.Error(err))
			}
			return nil
		case err == nil, errors.Is(err, errReconnect):
			continue
		}

		if p.streamed && time.Since(began) > lastRetry {
			retry, failingSince = firstRetry, time.Now()
		}
		if p.Drain && time.Since(failingSince) > drainPatience {
			return err
		}
		if errors.Is(err, setup.ErrNoEndpoint) {
			p.Monitor.start()
		}
		p.waiting(ctx, err.Error())
		if sleep(ctx, retry) != nil {
			return nil
		}
		retry = min(2*retry, lastRetry)
	}
}

// errDrained ends a drain that has done its work.
var errDrained = errors.New("drained")

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
