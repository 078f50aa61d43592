package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

type endpointsImportCmd struct {
	output
	DryRun bool `help:"Check the lines and count the changes, but make none."`
}

func (endpointsImportCmd) Help() string {
	return `Each line is an object such as {"name": "acme", "tenant": "acme", "url": "https://example.com/hooks"}. ` +
		"Its keys are the flags of `outbox-relay endpoints add`."
}

func (c endpointsImportCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, cfg *config.Config) error {
		lines, err := fromStdin(ctx, func() ([]admin.ImportLine, error) { return admin.ReadImport(os.Stdin) })
		if err != nil {
			return err
		}
		done, err := a.ImportEndpoints(ctx, lines, cfg.Migrate, c.DryRun)
		if err != nil && len(done.Endpoints) == 0 {
			return err
		}
		if err != nil {
			err = fmt.Errorf("stopped before line %d; run it again for the rest: %w", lines[len(done.Endpoints)].Number, err)
		}
		for _, saved := range done.Endpoints {
			warnOf(saved)
		}
		return errors.Join(err, c.print(done, func(w io.Writer) { c.write(w, done) }))
	})
}

func (c endpointsImportCmd) write(w io.Writer, done admin.Imported) {
	if c.DryRun {
		fmt.Fprint(w, "Dry run: ")
	}
	fmt.Fprintf(w, "%d added, %d updated, %d unchanged.\n", done.Added, done.Updated, done.Unchanged)
	heading := "Generated secrets, shown only now:\n"
	for _, saved := range done.Endpoints {
		if saved.Secret != "" {
			fmt.Fprintf(w, "%s%s\t%s\n", heading, saved.Name, saved.Secret)
			heading = ""
		}
	}
}
