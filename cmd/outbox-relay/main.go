// Command outbox-relay sends the rows of a Postgres outbox table as signed webhooks.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/outbox-relay/outbox-relay/admin"
)

type commands struct {
	Run        runCmd        `cmd:"" help:"Send events as they are committed."`
	Migrate    migrateCmd    `cmd:"" help:"Create or update the schema and the publication."`
	Schema     schemaCmd     `cmd:"" help:"Print the SQL that migrate applies."`
	Doctor     doctorCmd     `cmd:"" help:"Check Postgres and the settings, and print the fixes."`
	Status     statusCmd     `cmd:"" help:"Show the leader, the lag and the unfinished work."`
	Health     healthCmd     `cmd:"" help:"Ask the relay on this machine whether it is alive, or ready."`
	Config     configCmd     `cmd:"" help:"Check and print the settings, without secrets."`
	Version    versionCmd    `cmd:"" help:"Print the version."`
	Demo       demoCmd       `cmd:"" help:"Watch the relay work on a throwaway Postgres."`
	Listen     listenCmd     `cmd:"" help:"Receive webhooks, verify them and print them."`
	Keygen     keygenCmd     `cmd:"" help:"Print a new signing secret, key pair, encryption key or admin token."`
	Endpoints  endpointsCmd  `cmd:"" help:"Add, change and look at endpoints."`
	Events     eventsCmd     `cmd:"" help:"Find events, and see what became of them."`
	Deliveries deliveriesCmd `cmd:"" help:"List the pending and dead deliveries."`
	Replay     replayCmd     `cmd:"" help:"Send dead deliveries or past events to an endpoint again."`
	Discard    discardCmd    `cmd:"" help:"Give up an endpoint's unfinished deliveries."`
	Erase      eraseCmd      `cmd:"" help:"Delete all that is kept of an event, a key or a tenant."`
	Claim      claimCmd      `cmd:"" help:"Let the relay send from a restored, cloned or upgraded database."`
	Heal       healCmd       `cmd:"" help:"Have the relay scan the table for events that it has not sent."`
	Uninstall  uninstallCmd  `cmd:"" help:"Remove the replication slot and the publication."`
}

// usageError is a fault in the command line or the settings.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "outbox-relay:", printable(err.Error()))
	_, invalid := errors.AsType[*admin.Invalid](err)
	if _, usage := errors.AsType[usageError](err); usage || invalid {
		os.Exit(2)
	}
	os.Exit(1)
}

func run(ctx context.Context, args []string) error {
	parser := kong.Must(&commands{Endpoints: newEndpointsCmd()}, kong.Name("outbox-relay"), kong.BindFor(ctx), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Description("Sends the rows of a Postgres outbox table as signed webhooks. Settings come from OUTBOX_* variables; see the config command."))
	command, err := parser.Parse(withAliases(args))
	if err != nil {
		return explainUsage(err)
	}
	paceCollector()
	return command.Run()
}
