package main

import (
	"fmt"
	"io"
)

type configCmd struct{ output }

func (c configCmd) Run() error {
	cfg, err := loadForCommand(false)
	if err != nil {
		return err
	}
	return c.print(cfg.Settings(), func(w io.Writer) {
		for _, s := range cfg.Settings() {
			fmt.Fprintf(w, "%s\t%s\n", s.Name, s.Value)
		}
	})
}
