package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type replayCmd struct {
	Endpoint string `required:"" placeholder:"NAME" help:"The endpoint to send to."`
	Dead     bool   `help:"Its dead deliveries."`
	Event    string `placeholder:"ID" help:"One event, even if it was delivered."`
	Since    string `placeholder:"TIME" help:"The events created from then on: RFC 3339, a date in UTC, or an age such as 2h or 3d."`
	Until    string `placeholder:"TIME" help:"With --since: only those created before then."`
	rehearsal
	output
}

func (c replayCmd) Run(ctx context.Context) error {
	now := time.Now()
	since, errSince := admin.ParseTime("since", c.Since, now)
	until, errUntil := admin.ParseTime("until", c.Until, now)
	if err := errors.Join(errSince, errUntil); err != nil {
		return err
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		r, err := withBar(ctx, a.Replay, admin.Replay{Endpoint: c.Endpoint, Dead: c.Dead, Event: c.Event, Since: since, Until: until, DryRun: c.DryRun})
		if err != nil {
			return err
		}
		return c.print(r, func(w io.Writer) {
			fmt.Fprintf(w, "Queued\t%d\nRevived\t%d\n", r.Queued, r.Revived)
			for _, line := range []struct {
				format string
				n      int64
			}{
				{"Already pending\t%d\n", r.Pending},
				{"Unmatched\t%d, by the endpoint's types or filter\n", r.Unmatched},
				{"Erased\t%d\n", r.Erased},
				{"Dead\t%d, for the reasons that `outbox-relay deliveries list --dead` gives\n", r.Dead},
			} {
				if line.n > 0 {
					fmt.Fprintf(w, line.format, line.n)
				}
			}
			c.conclude(w, r.Notes...)
		})
	})
}
