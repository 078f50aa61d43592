package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/internal/probe"
)

type healthCmd struct {
	Ready bool `help:"Ask /readyz, whether it works, and not /healthz, whether it needs a restart."`
	output
}

func (c healthCmd) Run(ctx context.Context) error {
	addr, err := config.HTTPAddr(os.Environ())
	if err == nil && (addr == "" || strings.HasSuffix(addr, ":0")) {
		err = errors.New("OUTBOX_HTTP_ADDR: names no port to ask: give the relay one, such as :9753")
	}
	if err != nil {
		return usageError{err}
	}
	path := probe.Live
	if c.Ready {
		path = probe.Ready
	}
	var answer struct {
		OK    bool   `json:"ok"`
		State string `json:"state"`
	}
	if answer.OK, answer.State, err = probe.Ask(ctx, addr, path); err != nil {
		answer.OK, answer.State = false, err.Error()
	}
	err = c.print(answer, func(w io.Writer) {
		if answer.OK {
			fmt.Fprintln(w, printable(answer.State))
		}
	})
	if !answer.OK {
		return errors.New(answer.State)
	}
	return err
}
