package admin

import (
	"context"
	"errors"
	"fmt"
)

// ClaimResume makes this database the relay's home, with the copied work. It returns what it did.
func (a *Admin) ClaimResume(ctx context.Context, force bool) (string, error) {
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return "", err
	}
	copyErr := cp.CopyError(a.target.Environment)
	if copyErr == nil {
		return "Nothing to claim: this is not a copy.", nil
	}
	// Taking the label away would stop the relays that have it.
	if cp.Unlabelled(a.target.Environment) && !force {
		return "", copyErr
	}
	return "Claimed. The relay will send the pending deliveries, and each event in the table that it has not sent.",
		a.store.ClaimResume(ctx, a.target.Environment)
}

// ClaimFresh makes this database the relay's home, without the copied work. It returns what it did.
func (a *Admin) ClaimFresh(ctx context.Context, force bool) (string, error) {
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return "", err
	}
	if cp.CopyError(a.target.Environment) == nil && !force {
		return "", errors.New("this does not look like a copy, and --fresh would drop its unsent events: " +
			"give a copy an OUTBOX_ENVIRONMENT of its own, or add --force")
	}
	if cp.Unlabelled(a.target.Environment) && !force {
		return "", fmt.Errorf("OUTBOX_ENVIRONMENT is unset here, and nothing else tells this database from %q, whose unsent events --fresh would drop: "+
			"give a copy an OUTBOX_ENVIRONMENT of its own, or add --force", cp.Environment)
	}
	dropped, err := a.store.ClaimFresh(ctx, a.target.Environment)
	return fmt.Sprintf("Claimed. Unfinished deliveries dropped: %d. The relay will send only events written from now on. "+
		"Stored endpoints are paused, and `outbox-relay endpoints resume NAME` starts one.", dropped), err
}
