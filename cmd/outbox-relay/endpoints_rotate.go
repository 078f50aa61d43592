package main

import (
	"context"
	"errors"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

type endpointsRotateCmd struct {
	endpointArg
	output
	Grace string `default:"24h" help:"How long the old secret stays in use. 0 ends it at once."`
	Force bool   `help:"Rotate although an earlier rotation's grace period has not ended."`
	settingFlags
}

func (c endpointsRotateCmd) Run(ctx context.Context) error {
	grace, err := endpoint.ParseDuration(c.Grace, 0, admin.MaxGrace)
	if err != nil {
		return &admin.Invalid{Field: "grace", Err: err}
	}
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		values, err := c.values(ctx)
		if err != nil {
			return err
		}
		secret, given := values["secret"]
		if given && secret == "" {
			return &admin.Invalid{Field: "secret", Err: errors.New("is empty: give one, or leave it out to have one made")}
		}
		saved, err := a.RotateSecret(ctx, c.Name, admin.Rotation{Secret: secret, Grace: grace, Force: c.Force})
		if err != nil {
			return err
		}
		return c.printSaved(saved, "Endpoint %s has a new secret.")
	})
}
