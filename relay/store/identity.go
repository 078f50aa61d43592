package store

import (
	"fmt"
)

// Identity tells the database where the relay last ran from a copy of it.
type Identity struct {
	SystemID    string // empty before the first start
	DatabaseOID int64
	LedgerOID   int64 // of the checkpoint table, which a restore creates anew
	Environment string
}

// difference says how here differs from the stored identity id, or is empty if it does not.
func (id Identity) difference(here Identity) string {
	switch {
	case id.SystemID == "" || id == here:
		return ""
	case id.SystemID != here.SystemID:
		return "the relay last ran in another cluster, so this is a restored or upgraded copy"
	case id.DatabaseOID != here.DatabaseOID:
		return "the relay last ran in another database, so this is a restored or cloned copy"
	case id.LedgerOID != here.LedgerOID:
		return "the relay's tables were restored from a dump"
	}
	return fmt.Sprintf("OUTBOX_ENVIRONMENT is %q but the relay last ran here under %q", here.Environment, id.Environment)
}

// Unlabelled reports whether all that marks this as a copy is that environment
// is unset. More likely an operator's shell lacks the label that the relays have.
func (c Checkpoint) Unlabelled(environment string) bool {
	here := c.Here
	here.Environment = c.Environment
	return environment == "" && c.Environment != "" && c.Identity == here
}

// CopyError is nil unless this is a copy of the database where the relay last ran.
func (c Checkpoint) CopyError(environment string) error {
	if c.Unlabelled(environment) {
		return fmt.Errorf("OUTBOX_ENVIRONMENT is unset but the relay last ran here under %q, and it sends nothing from a copy: "+
			"set it to that if this is the same deployment, give a copy a label of its own, "+
			"or drop the label with `outbox-relay claim --resume --force`", c.Environment)
	}
	here := c.Here
	here.Environment = environment
	difference := c.difference(here)
	if difference == "" {
		return nil
	}
	return fmt.Errorf("%s, and it sends nothing from a copy: run `outbox-relay claim --resume` if this is now the real database, "+
		"or `outbox-relay claim --fresh` to drop the copied work and start from now", difference)
}
