package main

import (
	"context"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type claimCmd struct {
	output
	Resume bool `xor:"how" required:"" help:"This is now the real database: carry on where the relay left off."`
	Fresh  bool `xor:"how" required:"" help:"This is a copy: drop the copied work, and send only later events."`
	Force  bool `help:"Do so although this does not look like a copy."`
}

func (c claimCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) (err error) {
		var result string
		if c.Fresh {
			result, err = a.ClaimFresh(ctx, c.Force)
		} else {
			result, err = a.ClaimResume(ctx, c.Force)
		}
		if err != nil {
			return err
		}
		return c.say(result)
	})
}
