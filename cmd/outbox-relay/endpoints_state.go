package main

import (
	"context"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsPauseCmd struct {
	endpointArg
	output
	Reason string `placeholder:"TEXT" help:"A note for whoever finds it paused."`
}

func (c endpointsPauseCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		e, err := a.PauseEndpoint(ctx, c.Name, c.Reason)
		if err != nil {
			return err
		}
		return c.print(e, func(w io.Writer) { fmt.Fprintf(w, "Endpoint %s is paused, and collects deliveries.\n", e.Name) })
	})
}

type endpointsResumeCmd struct {
	endpointArg
	output
}

func (c endpointsResumeCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		e, err := a.ResumeEndpoint(ctx, c.Name)
		if err != nil {
			return err
		}
		return c.print(e, func(w io.Writer) { fmt.Fprintf(w, "Endpoint %s is active.\n", e.Name) })
	})
}
