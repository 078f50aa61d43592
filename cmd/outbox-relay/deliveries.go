package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type deliveriesCmd struct {
	List deliveriesListCmd `cmd:"" help:"List the pending and dead deliveries, newest first."`
}

type deliveriesListCmd struct {
	output
	Endpoint *string `placeholder:"NAME" help:"Only this endpoint's."`
	Dead     bool    `help:"Only the dead."`
	paging
}

func (c deliveriesListCmd) Run(ctx context.Context) error {
	name, err := narrowing("endpoint", c.Endpoint)
	if err != nil {
		return err
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		page, err := a.ListDeliveries(ctx, admin.DeliveryQuery{Endpoint: name, Dead: c.Dead, Paging: c.page()})
		if err != nil {
			return err
		}
		return c.print(page, func(w io.Writer) { writeDeliveries(w, page) })
	})
}

func writeDeliveries(w io.Writer, page admin.DeliveryPage) {
	if len(page.Deliveries) == 0 {
		fmt.Fprintln(w, "No deliveries.")
		return
	}
	fmt.Fprintln(w, "EVENT\tENDPOINT\tTYPE\tSTATE\tATTEMPTS\tWHEN\tLAST ERROR")
	for _, d := range page.Deliveries {
		when := "due " + timeCell(d.NextAttemptAt)
		if d.State == "dead" {
			when = "since " + timeCell(d.DeadSince)
		} else if d.Behind != nil {
			when = "behind " + cell(d.Behind, 128)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", cell(&d.EventID, 128), d.Endpoint, cell(&d.Type, 40), d.State, d.Attempts, when, cell(d.LastError, 80))
	}
	writeNext(w, page.Next)
}
