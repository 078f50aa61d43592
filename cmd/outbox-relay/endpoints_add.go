package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsAddCmd struct {
	endpointArg
	output
	Tenant     string `placeholder:"T" help:"Send it this tenant's events alone. This can't be changed."`
	AllTenants bool   `help:"Send it every tenant's events, and those without one."`
	Paused     bool   `help:"Have it collect deliveries until it is resumed."`
	settingFlags
}

func (c endpointsAddCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		values, err := c.values(ctx)
		if err != nil {
			return err
		}
		e := admin.NewEndpoint{Name: c.Name, Tenant: c.Tenant, AllTenants: c.AllTenants, Paused: c.Paused, Settings: values}
		saved, err := a.AddEndpoint(ctx, e, cfg.Migrate)
		if err != nil {
			return err
		}
		return c.printSaved(saved, "Added endpoint %s.")
	})
}

// printSaved reports on one endpoint. headline has a %s for its name.
func (o output) printSaved(saved admin.Saved, headline string) error {
	warnOf(saved)
	return o.print(saved, func(w io.Writer) {
		fmt.Fprintf(w, headline+"\n", saved.Name)
		if saved.PublicKey != "" {
			fmt.Fprintln(w, "Public key, for the receiver:", saved.PublicKey)
		} else if saved.Secret != "" {
			fmt.Fprintln(w, "Secret, shown only now:", saved.Secret)
		}
		if !saved.PreviousUntil.IsZero() {
			fmt.Fprintf(w, "The previous secret is in use until %s.\n", stamp(saved.PreviousUntil))
		}
	})
}

func warnOf(saved admin.Saved) {
	for _, warning := range saved.Warnings {
		fmt.Fprintf(os.Stderr, "warning: endpoint %s: %s\n", saved.Name, printable(warning))
	}
}
