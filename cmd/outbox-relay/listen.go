package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/internal/listen"
)

type listenCmd struct {
	output
	Addr        string   `default:"127.0.0.1:9755" help:"Where to listen: host:port, or a port on loopback. Port 0 takes a free one."`
	Secret      []string `sep:"none" help:"A secret or public key to verify with. May be repeated. Default: OUTBOX_ENDPOINT_SECRET and OUTBOX_ENDPOINT_PREVIOUS_SECRET, or their _FILE twins."`
	Dialect     *string  `help:"The sender's dialect. Default: OUTBOX_ENDPOINT_DIALECT, or standard."`
	Options     *string  `help:"The dialect's options, such as sha1=true. Default: OUTBOX_ENDPOINT_OPTIONS."`
	Status      string   `default:"200" help:"The answer to a verified webhook. A list, such as 500,429,200, answers each id's arrivals in turn."`
	Delay       string   `default:"0s" help:"How long to wait before that answer."`
	ReplyHeader []string `sep:"none" placeholder:"'NAME: VALUE'" help:"A header for that answer, such as 'Retry-After: 5'. May be repeated."`
	Verbose     bool     `short:"v" help:"Print the headers, and all of a long body."`
}

func (c listenCmd) Run(ctx context.Context) error {
	var unreadable error
	setting := func(flag string, given *string, variable string) listen.Setting {
		if given != nil {
			return listen.Setting{Source: flag, Value: *given}
		}
		value, source, err := config.Lookup(os.Environ(), "OUTBOX_ENDPOINT_"+variable)
		unreadable = errors.Join(unreadable, err)
		return listen.Setting{Source: source, Value: value}
	}
	settings := listen.Settings{
		Dialect: setting("--dialect", c.Dialect, "DIALECT"), Options: setting("--options", c.Options, "OPTIONS"),
		Status: c.Status, Delay: c.Delay, ReplyHeaders: c.ReplyHeader, JSON: c.JSON, Verbose: c.Verbose,
	}
	for _, secret := range c.Secret {
		settings.Secrets = append(settings.Secrets, listen.Setting{Source: "--secret", Value: secret})
	}
	if len(c.Secret) == 0 {
		for _, variable := range []string{"SECRET", "PREVIOUS_SECRET"} {
			if secret := setting("", nil, variable); secret.Value != "" {
				settings.Secrets = append(settings.Secrets, secret)
			}
		}
	}
	if unreadable != nil {
		return usageError{unreadable}
	}
	addr, addrErr := config.ParseListenAddr(strings.TrimSpace(c.Addr), "127.0.0.1")
	if addrErr != nil {
		addrErr = fmt.Errorf("--addr: %w", addrErr)
	}
	receiver, err := listen.New(settings, os.Stdout)
	if err := errors.Join(addrErr, err); err != nil {
		return usageError{err}
	}
	return receiver.Run(ctx, addr, func(notice string) { fmt.Fprintln(os.Stderr, notice) })
}
