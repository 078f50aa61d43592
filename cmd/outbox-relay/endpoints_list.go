package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

type endpointsListCmd struct {
	output
	Tenant   *string `placeholder:"T" help:"Only this tenant's own endpoints."`
	State    string  `placeholder:"S" help:"Only those that are active, paused or disabled."`
	Problems bool    `help:"Only those that the leader can't send to."`
	Limit    int     `default:"100" help:"The most to list."`
	After    string  `placeholder:"NAME" help:"Start after this name, for the next page."`
}

func (c endpointsListCmd) Run(ctx context.Context) error {
	q := store.EndpointQuery{State: store.State(c.State), WithProblem: c.Problems, After: c.After, Limit: c.Limit}
	if c.Tenant != nil {
		// A script's unset variable must not list everyone's.
		if q.Tenant = *c.Tenant; q.Tenant == "" {
			return usageError{fmt.Errorf("--tenant is empty: name a tenant, or leave it out")}
		}
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		page, err := a.ListEndpoints(ctx, q)
		if err != nil {
			return err
		}
		return c.print(page, func(w io.Writer) { writeEndpoints(w, page) })
	})
}

func writeEndpoints(w io.Writer, page admin.EndpointPage) {
	if len(page.Endpoints) == 0 {
		fmt.Fprintln(w, "No endpoints.")
		return
	}
	fmt.Fprintln(w, "NAME\tTENANT\tSTATE\tURL\tDIALECT\tTYPES")
	for _, e := range page.Endpoints {
		state, types := string(e.State), e.Settings["types"]
		if e.Problem != "" {
			state += " (problem)"
		} else if e.FailingSince != nil {
			state += " (failing)"
		}
		if short := fmt.Sprintf("%.40s", types); short != types {
			types = short + "…"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", e.Name, tenantOf(e), state, e.URL, e.Dialect, types)
	}
	if page.Next != nil {
		fmt.Fprintf(w, "There are more: add --after %s\n", *page.Next)
	}
}

func tenantOf(e admin.Endpoint) string { return *cmp.Or(e.Tenant, new("(all)")) }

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
			fmt.Fprintf(w, "%s\t%s\n", name, strings.NewReplacer("\n", "\n\t", "\t", " ").Replace(value))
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
