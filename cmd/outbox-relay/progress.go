package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/outbox-relay/outbox-relay/admin"
)

// withBar runs an operation with a progress bar.
func withBar[Q, R any](ctx context.Context, operation func(context.Context, Q, admin.Progress) (R, error), request Q) (R, error) {
	progress, stop := progressBar()
	defer stop()
	return operation(ctx, request, progress)
}

// progressBar draws each stage on standard error, if that is a terminal. Call stop before printing anything else.
func progressBar() (progress admin.Progress, stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	var bar *progressbar.ProgressBar
	var shown string
	stop = func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
	return func(stage string, done, total int64) {
		if stage != shown {
			stop()
			// Without an interval, a spinner has no goroutine that could draw after stop.
			shown, bar = stage, progressbar.NewOptions64(cmp.Or(total, -1), progressbar.OptionSetDescription(printable(stage)),
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		if total > 0 {
			done = min(done, total)
		}
		_ = bar.Set64(done)
	}, stop
}
