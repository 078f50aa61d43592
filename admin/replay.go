package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Replay asks for an endpoint's dead deliveries, one event, or the events of a range of time to be sent again.
type Replay struct {
	Endpoint     string
	Dead         bool
	Event        string
	Since, Until time.Time // Until may be zero
	DryRun       bool
}

// Replayed is what a replay did, or would do.
type Replayed struct {
	Endpoint string `json:"endpoint"`
	DryRun   bool   `json:"dry_run"`
	store.Tally
	// Unmatched counts the events of the endpoint's tenant that its types or filter leave out.
	Unmatched int64    `json:"unmatched"`
	Notes     []string `json:"notes"`
}

func (q Replay) check() error {
	switch {
	case !q.Until.IsZero() && q.Since.IsZero():
		return invalid("until", "needs --since")
	case !q.Until.IsZero() && !q.Until.After(q.Since):
		return invalid("until", "must be later than --since")
	}
	return errors.Join(exactlyOne([...]string{"dead", "event", "since"}, q.Dead, q.Event != "", !q.Since.IsZero()), checkText("event", q.Event))
}

// replay is a Replay under way.
type replay struct {
	Replay
	admin    *Admin
	repair   *store.Repair
	route    endpoint.Route
	progress Progress
	result   Replayed
}

// Replay makes deliveries pending. The leader sends them.
func (a *Admin) Replay(ctx context.Context, q Replay, progress Progress) (_ Replayed, err error) {
	q.Event = strings.TrimSpace(q.Event)
	r := replay{Replay: q, admin: a, progress: progress, result: Replayed{Endpoint: q.Endpoint, DryRun: q.DryRun, Notes: []string{}}}
	if err := q.check(); err != nil {
		return r.result, err
	}
	if r.repair, err = a.repair(ctx, q.Endpoint); err != nil {
		return r.result, err
	}
	if r.repair.DisabledAt != nil {
		return r.result, conflict("endpoint %[1]s was disabled, and takes no deliveries: run `outbox-relay endpoints resume %[1]s`, which sends what it missed", q.Endpoint)
	}
	if r.route, err = r.repair.Route(); err != nil {
		return r.result, err
	}
	switch {
	case q.Dead:
		err = r.revive(ctx)
	case q.Event != "":
		err = r.one(ctx)
	default:
		err = r.fromTables(ctx)
	}
	if r.repair.State == store.Paused {
		r.note(pausedNote(q.Endpoint))
	}
	return r.result, explainRepair(q.Endpoint, err)
}

func (r *replay) note(notes ...string) { r.result.Notes = append(r.result.Notes, notes...) }

func (r *replay) fromTables(ctx context.Context) error {
	o, cp, err := r.admin.tables(ctx)
	if err != nil {
		return err
	}
	if !r.Since.IsZero() {
		r.note(r.admin.retentionNotes(cp, r.Since)...)
	}
	pick := func(item source.Item) (store.Routed, bool) {
		taken, ok := routed(r.route, item)
		if !ok {
			r.result.Unmatched++
		}
		return taken, ok
	}
	for _, t := range o.Tables {
		if !r.Since.IsZero() && !t.HasTimes() {
			r.note(fmt.Sprintf("Table %s was left out, as its rows have no time: map created_at in OUTBOX_COLUMNS, or replay by --event.", t.Name))
			continue
		}
		selection := source.Selection{ID: r.Event, Tenant: r.route.Tenant, Since: r.Since, Until: r.Until}
		err := feed(ctx, r.admin, t, selection, r.progress, pick, func(chunk []store.Routed) error {
			return r.repair.Replay(ctx, chunk, r.DryRun, &r.result.Tally)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// one replays an event from its table or, failing that, from its dead delivery's copy.
func (r *replay) one(ctx context.Context) error {
	if err := r.fromTables(ctx); err != nil || r.result.Tally != (store.Tally{}) {
		return err
	}
	pending, dead, err := r.repair.Count(ctx, store.Scope{EventID: r.Event})
	switch {
	case err != nil:
		return err
	case pending > 0:
		r.result.Pending, r.result.Unmatched = 1, 0
		return nil
	case dead > 0:
		r.result.Unmatched = 0
		return r.revive(ctx)
	case r.result.Unmatched > 0:
		return conflict("the types or the filter of endpoint %[1]s leave event %.140[2]q out: see `outbox-relay endpoints show %[1]s`", r.Endpoint, r.Event)
	}
	return notFound("there is no event %.140q that endpoint %s may get: check the id and its tenant; retention or the application may have removed it",
		r.Event, r.Endpoint)
}

// revive makes dead deliveries pending, from their parcels.
func (r *replay) revive(ctx context.Context) error {
	_, total, err := r.repair.Count(ctx, store.Scope{Dead: true, EventID: r.Event})
	if err != nil {
		return err
	}
	for after, done := int64(0), int64(0); ; {
		dead, err := r.repair.Dead(ctx, r.Event, after)
		if err != nil || len(dead) == 0 {
			return err
		}
		revival := r.judge(dead)
		revived := int64(len(revival.Revive))
		if !r.DryRun {
			if revived, err = r.repair.Revive(ctx, revival); err != nil {
				return err
			}
		}
		r.result.Revived += revived
		after, done = dead[len(dead)-1].Parcel, done+int64(len(dead))
		r.progress.tell("reviving", done, total)
	}
}

// judge puts the deliveries that died of a filter through the present one, since it was never said that they may be sent.
func (r *replay) judge(dead []store.Delivery) (v store.Revival) {
	for _, d := range dead {
		takes, failed := true, error(nil)
		if d.LastCause == store.CauseFilter {
			takes, failed = r.route.Takes(&endpoint.Subject{Event: d.Event})
		}
		switch {
		case !takes:
			r.result.Unmatched++
			v.Drop = append(v.Drop, d.Parcel)
		case failed != nil || d.Event.Problem != "":
			r.result.Dead++
		default:
			v.Revive = append(v.Revive, d.Parcel)
		}
	}
	return v
}
