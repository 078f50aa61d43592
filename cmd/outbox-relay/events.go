package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type eventsCmd struct {
	List eventsListCmd `cmd:"" help:"List events, newest first."`
	Show eventsShowCmd `cmd:"" help:"Show what became of an event at each endpoint, with every attempt."`
}

type eventsListCmd struct {
	output
	Tenant *string `placeholder:"T" help:"Only this tenant's."`
	Key    *string `placeholder:"K" help:"Only those with this key."`
	Type   *string `placeholder:"TYPE" help:"Only those of exactly this type."`
	Since  *string `placeholder:"TIME" help:"Only those created since a time (2026-03-01T12:00:00Z), a date or an age (2h, 3d)."`
	paging
}

func (c eventsListCmd) query() (q admin.EventQuery, _ error) {
	var errs [5]error
	var since string
	q.Tenant, errs[0] = narrowing("tenant", c.Tenant)
	q.Key, errs[1] = narrowing("key", c.Key)
	q.Type, errs[2] = narrowing("type", c.Type)
	since, errs[3] = narrowing("since", c.Since)
	q.Since, errs[4] = admin.ParseTime("since", since, time.Now())
	q.Paging = c.page()
	return q, errors.Join(errs[:]...)
}

func (c eventsListCmd) Run(ctx context.Context) error {
	q, err := c.query()
	if err != nil {
		return err
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		page, err := a.ListEvents(ctx, q)
		if err != nil {
			return err
		}
		// A type may hold a *, so this is no error.
		if len(page.Events) == 0 && strings.Contains(q.Type, "*") {
			fmt.Fprintln(os.Stderr, "warning: --type takes one whole type, and no pattern")
		}
		return c.print(page, func(w io.Writer) { writeEvents(w, page) })
	})
}

func writeEvents(w io.Writer, page admin.EventPage) {
	if len(page.Events) == 0 {
		fmt.Fprintln(w, "No events.")
	} else {
		fmt.Fprintln(w, "ID\tCREATED\tTYPE\tTENANT\tKEY")
	}
	for _, e := range page.Events {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s", cell(&e.ID, 128), timeCell(e.CreatedAt), cell(e.Type, 40), cell(e.Tenant, 40), cell(e.Key, 40))
		if rowIsGone(e) {
			fmt.Fprint(w, "\t(row gone)")
		}
		fmt.Fprintln(w)
	}
	writeNext(w, page.Next)
}

func rowIsGone(e admin.Event) bool {
	return e.FoundIn == admin.InDeliveries || e.FoundIn == admin.InAttempts
}
