package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
)

// busyEvent is the history's second event, which went to the busy endpoint, e0.
const busyEvent = "000000000000000000000000000000000002"

var (
	apiPages = under("/api/v1/", "status", "endpoints", "endpoints?state=disabled", "endpoints/e0", "endpoints/e0/attempts",
		"endpoints/e0/attempts?failed=true", "events", "events?tenant=tenant-7", "events?key=order-7", "events?type=unused",
		"events/"+busyEvent, "deliveries", "deliveries?dead=true", "deliveries?endpoint=e7")
	consolePages = under("/console/", "", "?range=7d", "endpoints", "endpoints?q=e99", "endpoints?state=disabled", "endpoints/e0",
		"endpoints/e0?show=failed", "endpoints/e0?show=pending", "events", "events?tenant=tenant-7", "events?key=order-7", "events?type=unused",
		"events/"+busyEvent, "dead", "dead?endpoint=e0")
	portalPages = under(portalHome, "", "new", "endpoints/e0", "endpoints/e0?show=failed", "endpoints/e0/failed",
		"endpoints/e0/edit", "endpoints/e0/signing", "endpoints/e0/events/"+busyEvent)
)

// portalHome stands for the address that the tenant's link leads to.
const portalHome = "PORTAL/"

func under(prefix string, paths ...string) []string {
	for i := range paths {
		paths[i] = prefix + paths[i]
	}
	return paths
}

// browsed is the plain backlog, with the pages that a relay of one endpoint has.
func (t *trial) browsed(ctx context.Context) ([]figure, error) {
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	var id string
	if err := t.db.QueryRow(ctx, "SELECT min(id) FROM outbox.events").Scan(&id); err != nil {
		return nil, err
	}
	pages := slices.Concat(under("/console/", "", "events/"+id, "endpoints/default", "events", "endpoints", "dead"),
		under("/api/v1/", "status", "events", "events/"+id, "endpoints/default/attempts"))
	figures, open, err := t.drainBrowsed(ctx, pages, t.signIn)
	if err != nil {
		return nil, err
	}
	// A small backlog ends before each page has had its turn.
	for _, page := range pages {
		err = errors.Join(err, open(page))
	}
	peak, peakErr := peakMemory(t.sender.Pid())
	return append(figures, peak), errors.Join(err, peakErr)
}

// browse drains another backlog while someone browses the history, and then times each page.
func (t *trial) browse(ctx context.Context) ([]figure, error) {
	if err := t.again(ctx, t.events); err != nil {
		return nil, err
	}
	drained, open, err := t.drainBrowsed(ctx, slices.Concat(consolePages, portalPages, apiPages), t.enterPortal)
	if err != nil {
		return nil, err
	}
	browsing, _ := summarize(drained, rate)
	browsing.name = "deliveries a second while someone browses"

	api, apiErr := t.slowest("API calls", apiPages, open)
	console, consoleErr := t.slowest("console pages", consolePages, open)
	portal, portalErr := t.slowest("portal pages", portalPages, open)
	return []figure{browsing, api, console, portal}, errors.Join(apiErr, consoleErr, portalErr)
}

// drainBrowsed starts the relay on its backlog while someone opens four pages a second. It also returns their way to open one.
func (t *trial) drainBrowsed(ctx context.Context, pages []string, enter func(context.Context) (*visitor, error)) (_ []figure, open func(string) error, _ error) {
	t.settings = append(t.settings, "OUTBOX_ADMIN_ADDR=127.0.0.1:0", "OUTBOX_ADMIN_TOKEN="+adminToken)
	leave, n := func() {}, -1
	figures, err := t.drain(ctx, func(ctx context.Context) error {
		if err := t.start(ctx); err != nil {
			return err
		}
		v, err := enter(ctx)
		if err != nil {
			return err
		}
		open = func(path string) error { return v.get(ctx, strings.Replace(path, portalHome, v.home, 1)) }
		leave = t.every(250*time.Millisecond, func() error {
			n++
			return open(pages[n%len(pages)])
		})
		return nil
	})
	leave()
	return figures, open, err
}

// signIn enters the console.
func (t *trial) signIn(ctx context.Context) (*visitor, error) {
	v, err := t.visit(ctx, "admin listener is up")
	if err == nil {
		_, err = v.post(ctx, "/console/sign-in", url.Values{"token": {adminToken}})
	}
	return v, err
}

// enterPortal enters the busy tenant's portal too.
func (t *trial) enterPortal(ctx context.Context) (*visitor, error) {
	v, err := t.signIn(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := v.ask(ctx, "POST", "/api/v1/portal-links", "application/json", `{"tenant": "tenant-0"}`)
	if err != nil {
		return nil, err
	}
	var link struct{ URL string }
	if err := json.Unmarshal(reply.body, &link); err != nil {
		return nil, err
	}
	v.home, err = v.post(ctx, "/portal/enter", url.Values{"link": {link.URL}})
	return v, err
}
