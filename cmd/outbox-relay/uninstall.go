package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type uninstallCmd struct{ output }

func (c uninstallCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		removed, err := a.Uninstall(ctx)
		if err != nil {
			return err
		}
		return c.print(removed, func(w io.Writer) {
			if removed == (admin.Removal{}) {
				fmt.Fprintf(w, "Nothing to remove: this database has no slot or publication for schema %s.\n", cfg.Schema)
				return
			}
			if removed.Slot != "" {
				fmt.Fprintf(w, "Removed slot %s, which frees its WAL.\n", removed.Slot)
			}
			if removed.Publication != "" {
				fmt.Fprintf(w, "Removed publication %s.\n", removed.Publication)
			}
			fmt.Fprintf(w, "The tables remain. To remove them, with all else in their schema, run: DROP SCHEMA IF EXISTS %q CASCADE;\n", cfg.Schema)
		})
	})
}
