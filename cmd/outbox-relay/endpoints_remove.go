package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsRemoveCmd struct {
	endpointArg
	output
	confirmation
}

func (c endpointsRemoveCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		e, err := a.ShowEndpoint(ctx, c.Name)
		if err != nil {
			return err
		}
		question := fmt.Sprintf("Remove endpoint %s, with %d pending and %d dead deliveries?", e.Name, e.Pending, e.Dead)
		if err := c.confirm(ctx, 1+e.Pending+e.Dead, question); err != nil {
			return err
		}
		removed, err := withBar(ctx, a.RemoveEndpoint, c.Name)
		if err != nil {
			return err
		}
		return c.print(removed, func(w io.Writer) {
			fmt.Fprintf(w, "Removed endpoint %s. Unfinished deliveries dropped: %d.\n", removed.Name, removed.Deliveries)
		})
	})
}
