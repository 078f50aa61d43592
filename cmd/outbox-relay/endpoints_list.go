package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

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
	tenant, err := narrowing("tenant", c.Tenant)
	if err != nil {
		return err
	}
	q := store.EndpointQuery{Tenant: tenant, State: store.State(c.State), WithProblem: c.Problems, After: c.After, Limit: c.Limit}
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
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", e.Name, tenantOf(e), state, e.URL, e.Dialect, cell(&types, 40))
	}
	if page.Next != nil {
		fmt.Fprintf(w, "There are more: add --after %s\n", *page.Next)
	}
}

func tenantOf(e admin.Endpoint) string { return *cmp.Or(e.Tenant, new("(all)")) }
