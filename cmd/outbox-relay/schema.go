package main

import (
	"fmt"

	"github.com/outbox-relay/outbox-relay/admin"
)

type schemaCmd struct {
	From       int      `placeholder:"VERSION" help:"Print only what comes after this version."`
	GrantApp   []string `placeholder:"ROLE" help:"Let this role insert events, but not read their payloads."`
	GrantRelay []string `placeholder:"ROLE" help:"Let this role run the relay."`
}

func (c schemaCmd) Run() error {
	cfg, err := loadForCommand(false)
	if err != nil {
		return err
	}
	script, err := admin.Script(target(cfg), c.From, c.GrantApp, c.GrantRelay)
	if err != nil {
		return usageError{err}
	}
	_, err = fmt.Print(script)
	return err
}
