package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Migration is the schema's version before and after Migrate.
type Migration struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Migrate creates or updates the schema and the publication. It makes no slot,
// which would hold WAL until a relay runs.
func (a *Admin) Migrate(ctx context.Context) (Migration, error) {
	from, err := a.store.Migrate(ctx)
	if err != nil {
		return Migration{}, err
	}
	cp, err := a.store.Checkpoint(ctx)
	if err != nil {
		return Migration{}, err
	}
	outbox, err := a.target.Outbox(ctx, a.store, cp)
	if err != nil {
		return Migration{}, err
	}
	_, err = setup.Publish(ctx, a.store, outbox)
	return Migration{From: from, To: max(from, store.LatestVersion())}, err
}

// Script is what Migrate does after version from, as plain SQL, followed by grants to the given roles.
func Script(target setup.Target, from int, appRoles, relayRoles []string) (string, error) {
	if from < 0 || from > store.LatestVersion() {
		return "", fmt.Errorf("there is no version %d: give --from a number from 0 to %d", from, store.LatestVersion())
	}
	tables, err := target.Adoption.Tables(target.Schema)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "-- outbox-relay: schema %s, from version %d to %d. Apply it in one transaction.\n\n", target.Schema, from, store.LatestVersion())
	b.WriteString(store.Script(target.Schema, from))
	if from == 0 {
		fmt.Fprintf(&b, "\n%s\n", source.PublicationSQL(source.PublicationName(target.Schema), tables, false))
	}
	for i, role := range slices.Concat(appRoles, relayRoles) {
		if role = strings.Trim(strings.TrimSpace(role), `"`); role == "" {
			return "", errors.New("a role's name is empty: name the role to grant to")
		}
		if i < len(appRoles) {
			b.WriteString("\n" + store.GrantApp(target.Schema, role))
			continue
		}
		b.WriteString("\n-- The role also needs the right to replicate, which `outbox-relay doctor` checks.\n" + store.GrantRelay(target.Schema, role))
		for _, adopted := range tables[:len(tables)-1] {
			b.WriteString(source.GrantRead(adopted, pgx.Identifier{role}.Sanitize()) + "\n")
		}
	}
	return b.String(), nil
}
