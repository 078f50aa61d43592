package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type doctorCmd struct{ output }

func (c doctorCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		report := a.Doctor(ctx, admin.Deployment{Migrate: cfg.Migrate, HasEndpoint: cfg.Endpoint != nil})
		err := c.print(report, func(w io.Writer) {
			for _, f := range report.Findings {
				fmt.Fprintf(w, "%s\t%s\t%s\n", f.Level, f.Check, f.Message)
			}
		})
		if err == nil && !report.OK {
			return errors.New("the relay can't deliver until the checks marked fail are fixed")
		}
		return err
	})
}
