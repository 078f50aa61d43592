package main

import (
	"context"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsUpdateCmd struct {
	endpointArg
	output
	// These are here to be refused with the reason.
	Tenant     *string `hidden:""`
	AllTenants bool    `hidden:""`
	settingFlags
}

func (endpointsUpdateCmd) Help() string {
	return "An empty value, as in --filter '', gives a setting its default."
}

func (c endpointsUpdateCmd) Run(ctx context.Context) error {
	if c.Tenant != nil || c.AllTenants {
		return admin.ErrTenantIsFixed
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		values, err := c.values(ctx)
		if err != nil {
			return err
		}
		saved, err := a.UpdateEndpoint(ctx, c.Name, values)
		if err != nil {
			return err
		}
		return c.printSaved(saved, "Endpoint %s is "+saved.Result+".")
	})
}
