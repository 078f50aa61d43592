package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsTestCmd struct {
	endpointArg
	output
	Type    string `placeholder:"outbox.test" help:"The event's type."`
	Payload string `placeholder:"JSON" help:"Its payload."`
}

func (c endpointsTestCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		trial, err := a.TestEndpoint(ctx, c.Name, admin.Sample{Type: c.Type, Payload: c.Payload}, cfg.Endpoint)
		if err != nil {
			return err
		}
		err = c.print(trial, func(w io.Writer) {
			if trial.StatusCode == nil {
				fmt.Fprintf(w, "Event %s got no answer, in %d ms.\n", trial.EventID, trial.DurationMS)
			} else {
				fmt.Fprintf(w, "Event %s got status %d, in %d ms.\n", trial.EventID, *trial.StatusCode, trial.DurationMS)
			}
			if trial.Response != "" {
				fmt.Fprintln(w, trial.Response)
			}
		})
		if err == nil && !trial.OK {
			err = errors.New(trial.Error)
		}
		return err
	})
}
