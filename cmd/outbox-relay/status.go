package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

type statusCmd struct{ output }

func (c statusCmd) Run(ctx context.Context) error {
	return withAdmin(func(a *admin.Admin, _ *config.Config) error {
		s, err := a.Status(ctx)
		if err != nil {
			return err
		}
		return c.print(s, func(w io.Writer) { writeStatus(w, s) })
	})
}

func writeStatus(w io.Writer, s store.Status) {
	line := func(name, format string, args ...any) { writeField(w, name, fmt.Sprintf(format, args...)) }
	if s.Leader == nil {
		line("Leader", "none")
	} else {
		line("Leader", "%s, since %s", s.Leader.Name, stamp(s.Leader.Since))
	}
	if s.Waiting != nil {
		line("Waiting", "%s", s.Waiting.Reason)
		if s.Waiting.Since != nil {
			line("", "reported by %s at %s", s.Waiting.Relay, stamp(*s.Waiting.Since))
		}
	}
	if s.Healing {
		line("Healing", "the table is being scanned, or will be when a relay runs")
	}
	if s.Slot == "" {
		line("Slot", "none yet: `outbox-relay run` makes it")
	} else {
		line("Slot", "%s (%s)", s.Slot, s.SlotState)
	}
	line("Lag", "%s", size(s.LagBytes))
	switch {
	case s.WALHeldBytes == nil:
		line("WAL held", "none")
	case s.SafeWALBytes == nil:
		line("WAL held", "%s", size(s.WALHeldBytes))
	default:
		line("WAL held", "%s; the slot is lost after another %s", size(s.WALHeldBytes), size(s.SafeWALBytes))
	}
	if s.OldestDueAt == nil {
		line("Pending", "%d", s.Pending)
	} else {
		line("Pending", "%d; the oldest has been due since %s", s.Pending, stamp(*s.OldestDueAt))
	}
	line("Dead", "%d", s.Dead)
	line("Unrouted", "%d", s.Unrouted)
	line("Endpoints", "%d active (%d failing), %d paused, %d disabled", s.Endpoints.Active, s.Endpoints.Failing, s.Endpoints.Paused, s.Endpoints.Disabled)
	for _, p := range s.Endpoints.Problems {
		if p.Count > 1 {
			p.First += fmt.Sprintf(" and %d more", p.Count-1)
		}
		line("Problem", "%s: %s", p.First, p.Problem)
	}
	for _, heal := range s.PossibleGaps {
		outcome := "not healed yet"
		if heal.Recovered != nil {
			outcome = fmt.Sprintf("healed, with %d recovered from the table", *heal.Recovered)
		}
		line("Possible gap", "%s: %s; %s", stamp(heal.StartedAt), heal.Reason, outcome)
	}
}

func size(bytes *int64) string {
	if bytes == nil {
		return "unknown"
	}
	return humanize.IBytes(uint64(max(*bytes, 0)))
}
