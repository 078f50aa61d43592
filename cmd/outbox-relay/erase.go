package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type eraseCmd struct {
	Event  string `placeholder:"ID" help:"One event."`
	Key    string `placeholder:"KEY" help:"The events with this key, in every tenant."`
	Tenant string `placeholder:"TENANT" help:"This tenant's events and endpoints."`
	rehearsal
	confirmation
	output
}

func (c eraseCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		erase := func(dryRun bool) (admin.Erased, error) {
			return withBar(ctx, a.Erase, admin.Erase{Event: c.Event, Key: c.Key, Tenant: c.Tenant, DryRun: dryRun})
		}
		if c.asks() && !c.DryRun && c.Event == "" {
			plan, err := erase(true)
			if events, endpoints := plan.Events+plan.Remaining, int64(len(plan.Endpoints)); err == nil {
				err = c.confirm(ctx, max(events, plan.Deliveries)+endpoints,
					fmt.Sprintf("Erase for good? Events: %d. Deliveries: %d. Endpoints: %d.", events, plan.Deliveries, endpoints))
			}
			if err != nil {
				return err
			}
		}
		r, err := erase(c.DryRun)
		if err != nil {
			return err
		}
		return c.print(r, func(w io.Writer) {
			fmt.Fprintf(w, "Events\t%d\nDeliveries\t%d\nEndpoints\t%s\n", r.Events, r.Deliveries, cmp.Or(strings.Join(r.Endpoints, ", "), "none"))
			c.conclude(w, r.Notes...)
		})
	})
}
