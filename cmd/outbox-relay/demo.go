package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/outbox-relay/outbox-relay/internal/demo"
)

type demoCmd struct{}

func (demoCmd) Run(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program, to run it as the demo's relay: %w", err)
	}
	// A closed pipe must not kill the demo before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	return demo.Run(ctx, self, os.Stdout)
}
