package tracing

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	firstRetry = time.Second
	lastRetry  = 15 * time.Second
	// flushTimeout is all that a dead collector can add to a stop.
	flushTimeout = 2 * time.Second
	// warnEvery is the least time between warnings, for a collector that comes and goes.
	warnEvery = 5 * time.Minute
)

// exporter sends spans in batches, one at a time. A span that finds the queue full is dropped, so no delivery ever waits.
type exporter struct {
	*collector
	origin origin
	log    *zap.Logger

	queue   chan message
	full    chan struct{} // the queue holds a batch
	dropped atomic.Int64

	stopping, done chan struct{}
	abandon        context.CancelFunc

	failing  bool // and the log has said so
	warnedAt time.Time
}

func startExporter(o *Options, version string, log *zap.Logger) *exporter {
	ctx, cancel := context.WithCancel(context.Background())
	e := &exporter{
		collector: newCollector(o, version), origin: newOrigin(o.Resource, version), log: log,
		queue: make(chan message, o.QueueSize), full: make(chan struct{}, 1),
		stopping: make(chan struct{}), done: make(chan struct{}), abandon: cancel,
	}
	go e.run(ctx)
	return e
}

func (e *exporter) enqueue(span message) {
	select {
	case e.queue <- span:
	default:
		e.dropped.Add(1)
	}
	if len(e.queue) >= e.BatchSize {
		select {
		case e.full <- struct{}{}:
		default:
		}
	}
}

func (e *exporter) stop() {
	close(e.stopping)
	defer e.abandon()
	defer time.AfterFunc(flushTimeout, e.abandon).Stop()
	<-e.done
	e.client.CloseIdleConnections()
}

func (e *exporter) run(ctx context.Context) {
	defer close(e.done)
	var batch []message // not empty while it waits for another try
	for retry, last := firstRetry, false; !last; {
		wait, full := e.Delay, e.full
		if len(batch) > 0 {
			wait, full, retry = retry, nil, min(2*retry, lastRetry)
		} else {
			retry = firstRetry
		}
		select {
		case <-e.stopping:
			last = true
		case <-full:
		case <-time.After(wait):
		}
		batch = e.flush(ctx, batch)
		for last && len(batch) == 0 && len(e.queue) > 0 {
			batch = e.flush(ctx, nil)
		}
	}
}

// flush exports a batch, and then any full ones. It returns one that is worth another try.
func (e *exporter) flush(ctx context.Context, batch []message) []message {
	for {
		for len(batch) < e.BatchSize && len(e.queue) > 0 {
			batch = append(batch, <-e.queue)
		}
		if len(batch) == 0 {
			return nil
		}
		again, err := e.post(ctx, e.origin.request(batch))
		if err != nil && !again {
			e.dropped.Add(int64(len(batch)))
		}
		if e.report(err); again {
			return batch
		}
		if batch = batch[:0]; len(e.queue) < e.BatchSize {
			return nil
		}
	}
}

// report logs when exports begin to fail, and when they work again.
func (e *exporter) report(err error) {
	switch {
	case err == nil && e.failing:
		e.failing = false
		e.log.Info("spans are being exported again", zap.Int64("dropped", e.dropped.Swap(0)))
	case e.failing || time.Since(e.warnedAt) < warnEvery:
	case err != nil:
		e.failing, e.warnedAt = true, time.Now()
		e.log.Warn("spans can't be exported, which does not affect delivery: check the collector, "+
			"OTEL_EXPORTER_OTLP_ENDPOINT, and that OTEL_EXPORTER_OTLP_PROTOCOL suits its port", zap.Error(err))
	case e.dropped.Load() > 0:
		e.warnedAt = time.Now()
		e.log.Warn("spans were dropped: sample fewer with OTEL_TRACES_SAMPLER, or raise OTEL_BSP_MAX_QUEUE_SIZE", zap.Int64("dropped", e.dropped.Swap(0)))
	}
}
