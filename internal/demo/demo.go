// Package demo shows the relay at work on a throwaway Postgres.
package demo

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/outbox-relay/outbox-relay/admin/web"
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

	binary, secret, token string
	env                   []string
	console               string // its address
}

// Run tells the story on out, then prints webhooks until ctx ends, which is
// not an error. binary is outbox-relay. Nothing is left when it returns.
func Run(ctx context.Context, binary string, out io.Writer) error {
	pgtemp.UnsetEnv()
	ctx, end := context.WithCancel(ctx)
	defer end()
	d := &demo{out: out, end: end, binary: binary, token: rand.Text()}

	d.say("Starting a throwaway Postgres (a download, if none is installed)...")
	pg, err := pgtemp.Start(ctx, pgtemp.Options{})
	if err == nil {
		err = d.runOn(ctx, pg)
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

func (d *demo) runOn(ctx context.Context, pg *pgtemp.Server) (err error) {
	if d.secret, err = signer.GenerateSecret(signer.Standard); err != nil {
		return err
	}
	if d.receiver, err = listen(ctx, d.secret); err != nil {
		return err
	}
	defer d.receiver.close()

	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	d.env = []string{
		"OUTBOX_DATABASE_URL=" + pg.URL("postgres"),
		"OUTBOX_ENDPOINT_URL=" + d.receiver.url,
		"OUTBOX_ENDPOINT_SECRET=" + d.secret,
		"OUTBOX_ENDPOINT_RETRY=" + retry,
		"OUTBOX_ENCRYPTION_KEY=" + base64.StdEncoding.EncodeToString(key),
		"OUTBOX_ALLOW_NETWORKS=127.0.0.1/32",
		"OUTBOX_ADMIN_ADDR=127.0.0.1:0",
		"OUTBOX_ADMIN_TOKEN=" + d.token,
	}
	relay, err := relayproc.Start(d.binary, d.env, "run")
	if err != nil {
		return err
	}
	// Its database is about to go, so a clean stop would save nothing.
	defer relay.Kill()
	if err := relay.WaitFor(ctx, relayproc.Ready); err != nil {
		return err
	}
	address, err := relay.Address(ctx, web.Listening)
	if err != nil {
		return err
	}
	d.console = "http://" + address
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

	if err := d.openConsole(ctx); err != nil {
		return err
	}
	d.say("\nYour turn. Insert an event from another terminal, and watch it arrive here:\n")
	d.say("%s", psqlLine(ctx, pg))
	d.say("\nCtrl-C stops everything and removes the database.\n")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return trade(ctx, d.db) })
	group.Go(func() (err error) {
		for err == nil {
			_, err = d.showNext(ctx)
		}
		return err
	})
	return group.Wait()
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
