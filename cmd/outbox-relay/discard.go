package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type discardCmd struct {
	Endpoint string `required:"" placeholder:"NAME" help:"The endpoint whose deliveries to give up."`
	Dead     bool   `help:"Its dead ones."`
	Event    string `placeholder:"ID" help:"That of one event."`
	All      bool   `help:"All that are pending or dead."`
	rehearsal
	confirmation
	output
}

func (c discardCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		discard := func(dryRun bool) (admin.Discarded, error) {
			return withBar(ctx, a.Discard, admin.Discard{Endpoint: c.Endpoint, Dead: c.Dead, Event: c.Event, All: c.All, DryRun: dryRun})
		}
		if c.asks() && !c.DryRun {
			plan, err := discard(true)
			if err == nil {
				err = c.confirm(ctx, plan.Discarded, fmt.Sprintf("Discard %d deliveries of endpoint %s?", plan.Discarded, c.Endpoint))
			}
			if err != nil {
				return err
			}
		}
		r, err := discard(c.DryRun)
		if err != nil {
			return err
		}
		return c.print(r, func(w io.Writer) {
			fmt.Fprintf(w, "Discarded\t%d\n", r.Discarded)
			c.conclude(w)
		})
	})
}
