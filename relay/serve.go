package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// lastCommitTimeout is the time allowed for recording results once requests have ended.
const lastCommitTimeout = 3 * time.Second

// serve runs the term until stop ends, another relay asks for the lead, or something fails.
func (t *term) serve(stop context.Context) error {
	// A stop ends the reading alone. Only a failure ends everything at once.
	alive, fail := context.WithCancelCause(context.WithoutCancel(stop))
	defer fail(nil)
	reading, stopReading := context.WithCancel(alive)
	defer stopReading()
	defer context.AfterFunc(stop, stopReading)()

	// The watcher and the reporter outlast the last commit, so that it gets confirmed.
	var helpers sync.WaitGroup
	helping, dismiss := context.WithCancel(context.WithoutCancel(stop))
	help := func(run func(context.Context) error) {
		helpers.Go(func() {
			if err := run(helping); helping.Err() == nil {
				fail(err)
			}
		})
	}
	defer helpers.Wait()
	defer dismiss()
	help(func(ctx context.Context) error { return t.watch(ctx, stopReading) })
	help(t.engine.notify)
	help(t.prune)

	keeping, stopKeeping := context.WithCancel(context.WithoutCancel(stop))
	defer stopKeeping()
	sendingDone, kept := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(kept)
		if err := t.engine.keep(keeping, sendingDone); err != nil {
			fail(err)
		}
	}()

	fed := t.feed(reading, help)
	if reading.Err() == nil && !errors.Is(fed, errDrained) {
		fail(fed)
	}

	grace, cancel := context.WithTimeout(alive, t.ShutdownTimeout)
	defer cancel()
	t.engine.stop(grace)
	t.advanceHorizon(source.Server{})
	close(sendingDone)
	defer time.AfterFunc(lastCommitTimeout, stopKeeping).Stop()
	<-kept

	if err := context.Cause(alive); err != nil || !errors.Is(fed, errDrained) {
		return err
	}
	return errDrained
}
