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
	SkipMissed bool `help:"Don't send a disabled endpoint what it missed."`
}

func (c endpointsResumeCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		progress, stop := progressBar()
		e, err := a.ResumeEndpoint(ctx, c.Name, c.SkipMissed, progress)
		if stop(); err != nil {
			return err
		}
		return c.print(e, func(w io.Writer) {
			fmt.Fprintf(w, "Endpoint %s is %s.\n", e.Name, e.State)
			if up := e.CaughtUp; up != nil {
				if !c.SkipMissed {
					fmt.Fprintf(w, "To be sent: %d that died when it was disabled, and %d that it missed.\n", up.Revived, up.Missed)
				}
				for _, note := range up.Notes {
					fmt.Fprintln(w, note)
				}
			}
			if e.Problem != "" {
				fmt.Fprintln(w, "But the leader can't send to it:", e.Problem)
			}
		})
	})
}
