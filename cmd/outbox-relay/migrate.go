package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type migrateCmd struct{ output }

func (c migrateCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		m, err := a.Migrate(ctx)
		if err != nil {
			return err
		}
		return c.print(m, func(w io.Writer) {
			if m.From == m.To {
				fmt.Fprintf(w, "Schema %s is up to date, at version %d.\n", cfg.Schema, m.To)
			} else {
				fmt.Fprintf(w, "Migrated schema %s from version %d to %d.\n", cfg.Schema, m.From, m.To)
			}
		})
	})
}
