package main

import (
	"fmt"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
)

type schemaCmd struct {
	From       int      `placeholder:"VERSION" help:"Print only what comes after this version."`
	GrantApp   []string `sep:"none" placeholder:"ROLE" help:"Let this role insert events, but not read their payloads."`
	GrantRelay []string `sep:"none" placeholder:"ROLE" help:"Let this role run the relay."`
}

func (c schemaCmd) Run() error {
	cfg, err := loadForCommand(false)
	if err != nil {
		return err
	}
	script, err := admin.Script(target(cfg), c.From, roles(c.GrantApp), roles(c.GrantRelay))
	if err != nil {
		return usageError{err}
	}
	_, err = fmt.Print(script)
	return err
}

// roles splits lists, and keeps an empty name for the script to refuse: it comes from a shell variable that is not set.
func roles(lists []string) (names []string) {
	for _, list := range lists {
		names = append(names, strings.Split(list, ",")...)
	}
	return names
}
