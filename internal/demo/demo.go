// Package demo shows the relay at work on a throwaway Postgres.
package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/signer"
)

// retry is quicker than the default schedule, so that nobody waits to see a recovery.
const retry = "1s,2s,2s,5s,30s,2m"

type demo struct {
	out      io.Writer
	end      context.CancelFunc
	db       *pgx.Conn
	receiver *receiver
}

// Run tells the story on out, then prints webhooks until ctx ends, which is
// not an error. binary is outbox-relay. Nothing is left when it returns.
func Run(ctx context.Context, binary string, out io.Writer) error {
	pgtemp.UnsetEnv()
	ctx, end := context.WithCancel(ctx)
	defer end()
	d := &demo{out: out, end: end}

	d.say("Starting a throwaway Postgres (a download, if none is installed)...")
	pg, err := pgtemp.Start(ctx, pgtemp.Options{})
	if err == nil {
		err = d.runOn(ctx, pg, binary)
		if closeErr := pg.Close(); closeErr != nil {
			return fmt.Errorf("remove the throwaway Postgres: %w", closeErr)
		}
	}
	if ctx.Err() != nil {
		d.say("\nStopped, and removed the throwaway Postgres.")
		return nil
	}
	return err
}

func (d *demo) runOn(ctx context.Context, pg *pgtemp.Server, binary string) error {
	secret, err := signer.GenerateSecret(signer.Standard)
	if err != nil {
		return err
	}
	if d.receiver, err = listen(ctx, secret); err != nil {
		return err
	}
	defer d.receiver.close()

	relay, err := relayproc.Start(binary, []string{
		"OUTBOX_DATABASE_URL=" + pg.URL("postgres"),
		"OUTBOX_ENDPOINT_URL=" + d.receiver.url,
		"OUTBOX_ENDPOINT_SECRET=" + secret,
		"OUTBOX_ENDPOINT_RETRY=" + retry,
	}, "run")
	if err != nil {
		return err
	}
	// Its database is about to go, so a clean stop would save nothing.
	defer relay.Kill()
	if err := relay.WaitFor(ctx, relayproc.Ready); err != nil {
		return err
	}
	ctx, exited := context.WithCancelCause(ctx)
	defer exited(nil)
	go func() {
		<-relay.Done()
		exited(relay.Exited())
	}()

	d.say("  Postgres %d   %s", pg.Major(), pg.Addr())
	d.say("  outbox-relay  reads outbox.events from the WAL")
	d.say("  receiver      %s, verifies every signature", d.receiver.url)
	err = d.perform(ctx, pg)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (d *demo) perform(ctx context.Context, pg *pgtemp.Server) (err error) {
	if d.db, err = pgx.Connect(ctx, pg.URL("postgres")); err != nil {
		return err
	}
	defer func() { _ = d.db.Close(ctx) }()

	storyCtx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := d.story(storyCtx); err != nil {
		return err
	}

	d.say("\nYour turn. Insert an event from another terminal, and watch it arrive here:\n")
	d.say("%s", psqlLine(ctx, pg))
	d.say("\nCtrl-C stops everything and removes the database.\n")
	for {
		if _, err := d.showNext(ctx); err != nil {
			return err
		}
	}
}

func (d *demo) say(format string, args ...any) {
	if _, err := fmt.Fprintf(d.out, format+"\n", args...); err != nil {
		d.end() // Nobody is reading, as after `demo | head`.
	}
}

// showNext waits for a webhook and prints it.
func (d *demo) showNext(ctx context.Context) (webhook, error) {
	select {
	case w := <-d.receiver.accepted:
		d.say("   <- verified %s\n      %s", printable(w.id), printable(w.body))
		return w, nil
	case <-ctx.Done():
		return webhook{}, fmt.Errorf("wait for a webhook: %w", ctx.Err())
	}
}
