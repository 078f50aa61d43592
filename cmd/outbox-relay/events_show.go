package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type eventsShowCmd struct {
	ID string `arg:"" help:"The event's id."`
	output
	Endpoint *string `placeholder:"NAME" help:"Only this endpoint's verdict."`
	Payload  bool    `help:"Also show the payload and the event's headers."`
}

func (c eventsShowCmd) Run(ctx context.Context) error {
	name, err := narrowing("endpoint", c.Endpoint)
	if err != nil {
		return err
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		e, err := a.ShowEvent(ctx, admin.ShowEvent{ID: c.ID, Endpoint: name, Payload: c.Payload})
		if err != nil {
			return err
		}
		return c.print(e, func(w io.Writer) { writeEvent(w, e) })
	})
}

func writeEvent(w io.Writer, e admin.EventDetail) {
	line := func(name string, value *string) {
		if value != nil {
			fmt.Fprintf(w, "%s\t%s\n", name, cell(value, 1024))
		}
	}
	line("Event", &e.ID)
	line("Type", e.Type)
	line("Tenant", e.Tenant)
	line("Key", e.Key)
	if e.CreatedAt != nil {
		line("Created", new(stamp(*e.CreatedAt)))
	}
	if e.DeliverAt != nil {
		line("Deliver at", new(stamp(*e.DeliverAt)))
	}
	if rowIsGone(e.Event) {
		line("Row", new("gone; this is what its "+e.FoundIn+" tell"))
	}
	fmt.Fprintln(w)
	for _, v := range e.Endpoints {
		writeVerdict(w, v)
	}
	switch {
	case e.OtherEndpoints > 0 && e.FoundIn == admin.InAttempts:
		fmt.Fprintf(w, "Endpoints with no record of it: %d\n", e.OtherEndpoints)
	case e.OtherEndpoints > 0:
		fmt.Fprintf(w, "Endpoints of other tenants: %d\n", e.OtherEndpoints)
	case len(e.Endpoints) == 0:
		fmt.Fprintln(w, "There are no endpoints.")
	}
	if e.Headers != nil {
		fmt.Fprintf(w, "\nHeaders: %s\n", e.Headers)
	}
	if e.Payload != nil {
		fmt.Fprintf(w, "\n%s\n", *e.Payload)
	}
}

func writeVerdict(w io.Writer, v admin.Verdict) {
	name, verdict := v.Endpoint, strings.ReplaceAll(v.Verdict, "_", " ")
	if v.Removed {
		name += " (removed)"
	}
	var reasons []string
	for _, r := range v.Reasons {
		reasons = append(reasons, cell(&r.Text, 400))
	}
	if reasons != nil {
		verdict += " (" + strings.Join(reasons, "; ") + ")"
	}
	fmt.Fprintf(w, "%s: %s\n", name, verdict)
	for _, a := range v.Attempts {
		outcome := cell(a.Error, 200)
		if a.StatusCode != nil {
			outcome = fmt.Sprint(*a.StatusCode)
		}
		if a.Response != nil {
			outcome += " " + cell(a.Response, 80)
		}
		fmt.Fprintf(w, "  #%d\t%s\t%d ms\t%s\n", a.Attempt, stamp(a.StartedAt), a.DurationMS, outcome)
	}
}
