package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
)

// rehearsal is the flag of each command that repairs.
type rehearsal struct {
	DryRun bool `help:"Count what would be done, and change nothing."`
}

// withBar runs an operation with a progress bar.
func withBar[Q, R any](ctx context.Context, operation func(context.Context, Q, admin.Progress) (R, error), request Q) (R, error) {
	progress, stop := progressBar()
	defer stop()
	return operation(ctx, request, progress)
}

// conclude follows a command's counts with its notes.
func (r rehearsal) conclude(w io.Writer, notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(w, note)
	}
	if r.DryRun {
		fmt.Fprintln(w, "This was a dry run: nothing was changed.")
	}
}
