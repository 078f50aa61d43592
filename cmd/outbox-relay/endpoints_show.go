package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsShowCmd struct {
	endpointArg
	output
}

func (c endpointsShowCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		e, err := a.ShowEndpoint(ctx, c.Name)
		if err != nil {
			return err
		}
		return c.print(e, func(w io.Writer) { writeEndpoint(w, e) })
	})
}

func writeEndpoint(w io.Writer, e admin.EndpointDetail) {
	line := func(name, value string) {
		if value != "" {
			writeField(w, name, value)
		}
	}
	moment := func(name string, t *time.Time) {
		if t != nil {
			line(name, stamp(*t))
		}
	}
	line("Name", e.Name)
	line("Tenant", tenantOf(e.Endpoint))
	line("State", string(e.State))
	line("Reason", e.Reason)
	line("Problem", e.Problem)
	moment("Created", &e.CreatedAt)
	moment("Failing since", e.FailingSince)
	moment("Missed events since", e.DisabledAt)
	moment("Rotation ends", e.PreviousUntil)
	line("Pending", fmt.Sprint(e.Pending))
	line("Dead", fmt.Sprint(e.Dead))
	fmt.Fprintln(w)
	for _, s := range admin.EndpointSettings {
		line(s.Name, e.Settings[s.Key()])
	}
}
