package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	mostDeadEndpoints = 8
	// mostChosen leaves room for the rows that a live page keeps because they are ticked.
	mostChosen = 200
)

type deadPage struct {
	Endpoint, Here string
	Endpoints      []admin.Glance
	More           bool // endpoints have dead deliveries
	Jobs           []store.Job
	Deliveries     []store.Unfinished
	Pager          ui.Pager
}

func (v *visit) dead() error {
	ctx := v.r.Context()
	p := deadPage{Endpoint: v.query("endpoint"), Here: ui.With(v.r)}
	found, err := v.Admin.ListDeliveries(ctx, admin.DeliveryQuery{Endpoint: p.Endpoint, Dead: true, Paging: v.paging()})
	if err != nil {
		return err
	}
	p.Deliveries, p.Pager = found.Deliveries, ui.NewPager(v.r, found.Next)
	if p.Endpoints, err = v.withDead(p.Endpoint); err != nil {
		return err
	}
	if p.More = len(p.Endpoints) > mostDeadEndpoints; p.More {
		p.Endpoints = p.Endpoints[:mostDeadEndpoints]
	}
	if p.Jobs, err = v.jobs(p.Endpoint); err != nil {
		return err
	}
	return v.showLive("dead", "Dead deliveries", p)
}

func (v *visit) withDead(name string) ([]admin.Glance, error) {
	if name == "" {
		return v.Admin.WithDead(v.r.Context(), mostDeadEndpoints+1)
	}
	e, err := v.Admin.GlanceAt(v.r.Context(), name)
	if e.Dead == 0 {
		return nil, err
	}
	return []admin.Glance{e}, err
}

func (v *visit) replayDead() error {
	name, page := v.named()
	return v.replay(page, admin.Replay{Endpoint: name, Dead: true})
}

func (v *visit) replayEvent() error {
	id := v.r.PathValue("id")
	return v.replay(v.site.Link("events", id), admin.Replay{Endpoint: v.r.PostForm.Get("endpoint"), Event: id})
}

func (v *visit) replay(page string, q admin.Replay) error {
	return job(v, "replay", q.Endpoint, page, web.Work(v.Admin.Replay, q), tellReplayed)
}

func tellReplayed(r admin.Replayed) []string {
	lines := []string{"Queued " + deliveries(r.Queued+r.Revived) + " to be sent again."}
	also := func(n int64, what string) {
		if n > 0 {
			lines = append(lines, what+": "+deliveries(n)+".")
		}
	}
	also(r.Pending, "Pending already")
	also(r.Dead, "Still dead, as the event or the filter is at fault")
	also(r.Unmatched, "Left out by the endpoint's filter")
	also(r.Erased, "Left out, as the event was erased")
	return append(lines, r.Notes...)
}

func (v *visit) discardDead() error {
	name, page := v.named()
	return job(v, "discard", name, page, web.Work(v.Admin.Discard, admin.Discard{Endpoint: name, Dead: true}), tellDiscarded)
}

func tellDiscarded(d admin.Discarded) []string {
	return []string{"Discarded " + deliveries(d.Discarded) + "."}
}

// repairChosen replays or discards the ticked deliveries, each given as its endpoint, a space and its event.
func (v *visit) repairChosen() error {
	page, chosen := v.site.Link("dead"), v.r.PostForm["delivery"]
	if len(chosen) == 0 || len(chosen) > mostChosen {
		return v.done(page, "warn", fmt.Sprintf("Tick from 1 to %d deliveries first.", mostChosen))
	}
	var deliveries []admin.Chosen
	for _, text := range chosen {
		name, id, _ := strings.Cut(text, " ")
		deliveries = append(deliveries, admin.Chosen{Endpoint: name, Event: id})
	}
	if v.r.PostForm.Get("do") == "discard" {
		return job(v, "discard", "", page, func(ctx context.Context, _ admin.Progress) (admin.Discarded, error) {
			return v.Admin.DiscardChosen(ctx, deliveries)
		}, tellDiscarded)
	}
	return job(v, "replay", "", page, func(ctx context.Context, _ admin.Progress) (admin.Replayed, error) {
		return v.Admin.ReplayChosen(ctx, deliveries)
	}, tellReplayed)
}
