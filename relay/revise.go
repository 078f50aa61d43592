package relay

import (
	"bytes"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// noteRevision notes that a command has made this revision, and has the keeper
// load it. It returns the number of the refresh that will. It locks.
func (e *engine) noteRevision(revision int64) int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	if revision <= e.revision {
		return 0
	}
	e.refreshesAsked++
	e.commitBy(time.Now())
	return e.refreshesAsked
}

// awaitRevision is noteRevision for the feeder, which must route nothing more until the revision is loaded.
func (e *engine) awaitRevision(ctx context.Context, revision int64) error {
	if revision == 0 {
		return nil
	}
	refresh := e.noteRevision(revision)
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.refreshesDone < refresh {
		if err := e.awaitCommit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// revise brings the lanes, and the deliveries in memory, into line with what commands have done.
func (e *engine) revise(r *store.Revisions, definitions []*definition, now time.Time) {
	slices.Sort(r.Remaining)
	anyRemoved := false
	e.lanes = slices.DeleteFunc(e.lanes, func(l *lane) bool {
		if _, remains := slices.BinarySearch(r.Remaining, l.ID); !remains {
			l.removed, anyRemoved = true, true
			delete(e.byName, l.Name)
			delete(e.troubled, l)
			e.shedWaiting(l, now, every)
		}
		return l.removed
	})
	for _, d := range definitions {
		l := e.byName[d.Name]
		if l == nil {
			l = &lane{definition: &definition{}, standing: loadStanding(d.Endpoint)}
			e.lanes, e.byName[d.Name] = append(e.lanes, l), l
		}
		e.redefine(l, d, now)
	}
	e.router.Store(newRouter(e.lanes, &e.filters))
	e.erased.add(r.Erasures)
	if anyRemoved || len(r.Erasures) > 0 {
		e.dropUnwanted(r.Erasures, now)
	}
	e.revision, e.pollAt = r.Revision, now
}

func (e *engine) redefine(l *lane, d *definition, now time.Time) {
	old := l.definition
	l.definition, l.disable = d, ""
	// The command may have put rows in order, and events are admitted before the next poll can tell.
	l.orderedRows = true
	if old.ID != 0 && (old.State != d.State || !bytes.Equal(old.Sealed, d.Sealed) || d.Sealed == nil && old.endpoint != d.endpoint) {
		// Someone has probably fixed it, and expects it to be tried now, but not with the whole backlog at once.
		l.health, l.slow, l.cursor = health{window: 2}, false, store.Cursor{}
		l.restart(now)
	}
	if d.endpoint != nil && (old.endpoint == nil || old.endpoint.Rate != d.endpoint.Rate) {
		l.limiter = newLimiter(d.endpoint.Rate)
	}
	if d.problem != "" && d.problem != old.problem {
		e.log.Warn("endpoint can't be sent to, and collects deliveries", zap.String("endpoint", d.Name), zap.String("reason", d.problem))
	}
	if l.storedProblem = d.Problem; d.problem != d.Problem || l.alarm {
		e.trouble(l)
	}
	if l.paused() {
		e.shedWaiting(l, now, every)
	} else {
		e.shedWaiting(l, now, hasRow) // they may have been discarded
	}
	e.offer(l)
}

// dropUnwanted drops the deliveries of removed lanes and of erased events.
func (e *engine) dropUnwanted(latest []store.Erasure, now time.Time) {
	var justErased erasures
	justErased.add(latest)
	affected := map[*lane]bool{}
	drop := func(d *delivery, erased bool) {
		if erased || d.lane.removed {
			d.dropped, d.erased, affected[d.lane] = true, d.erased || erased, true
		}
	}
	for _, en := range e.ring {
		erased := justErased.cover(en.Item)
		for _, d := range en.deliveries {
			drop(d, erased)
		}
	}
	// A row has no position, so it is taken to be earlier. If it was not, it stays and is fetched again.
	for _, l := range e.lanes {
		for _, d := range l.held {
			drop(d, justErased.coverAnyTime(d.Event))
		}
	}
	for l := range affected {
		e.shedWaiting(l, now, isDropped)
	}
}
