package main

import (
	"context"
	"fmt"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type uninstallCmd struct{ output }

func (c uninstallCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		if err := a.Uninstall(ctx); err != nil {
			return err
		}
		return c.say(fmt.Sprintf("The slot and the publication are gone, so no WAL is held. The tables remain: DROP SCHEMA %q CASCADE removes them.", cfg.Schema))
	})
}
