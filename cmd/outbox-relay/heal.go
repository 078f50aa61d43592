package main

import (
	"context"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type healCmd struct {
	output
	All bool `help:"Also scan the rows that the relay holds to be done, and send each that has no success or delivery on record."`
}

func (c healCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		if err := a.Heal(ctx, c.All); err != nil {
			return err
		}
		return c.say("The leader will scan the table now, or when a relay next runs. Follow it with `outbox-relay status`.")
	})
}
