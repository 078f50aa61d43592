package main

import (
	"fmt"
	"io"

	"github.com/outbox-relay/outbox-relay/signer"
)

type keygenCmd struct {
	output
	Dialect string `default:"standard" help:"The dialect that the secret is for."`
}

func (c keygenCmd) Run() error {
	dialect, err := signer.ParseDialect(c.Dialect)
	if err != nil {
		return usageError{fmt.Errorf("--dialect: %w", err)}
	}
	secret, err := signer.GenerateSecret(dialect)
	if err != nil {
		return err
	}
	return c.print(map[string]string{"dialect": string(dialect), "secret": secret}, func(w io.Writer) { fmt.Fprintln(w, secret) })
}
