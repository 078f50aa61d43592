package web

import (
	"context"

	"github.com/outbox-relay/outbox-relay/admin"
)

// Work binds an operation to its request, for a job to run.
func Work[Q, R any](operation func(context.Context, Q, admin.Progress) (R, error), request Q) func(context.Context, admin.Progress) (R, error) {
	return func(ctx context.Context, p admin.Progress) (R, error) { return operation(ctx, request, p) }
}
