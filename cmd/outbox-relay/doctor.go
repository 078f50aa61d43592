package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type doctorCmd struct{ output }

func (c doctorCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		report := a.Doctor(ctx, admin.Deployment{Migrate: cfg.Migrate, HasEndpoint: cfg.Endpoint != nil})
		err := c.print(report, func(w io.Writer) {
			for _, f := range report.Findings {
				// The driver gives an indented line for each way that it tried to connect.
				fmt.Fprintf(w, "%s\t%s\t%s\n", f.Level, f.Check, strings.ReplaceAll(f.Message, "\n\t", "\n\t\t"))
			}
		})
		if err == nil && !report.OK {
			return errors.New("the relay can't deliver until the checks marked fail are fixed")
		}
		return err
	})
}
