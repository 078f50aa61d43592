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
		"endpoints/e0?show=failed", "events", "events?tenant=tenant-7", "events?key=order-7", "events?type=unused",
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

// browse drains a backlog while someone opens four pages a second, and then times each page.
func (t *trial) browse(ctx context.Context) ([]figure, error) {
	t.settings = append(t.settings, "OUTBOX_ADMIN_ADDR=127.0.0.1:0", "OUTBOX_ADMIN_TOKEN="+adminToken)
	if err := t.again(ctx, t.events); err != nil {
		return nil, err
	}
	var open func(path string) error
	leave := func() {}
	pages, n := slices.Concat(consolePages, portalPages, apiPages), 0
	drained, err := t.drain(ctx, func(ctx context.Context) (err error) {
		if err := t.start(ctx); err != nil {
			return err
		}
		if open, err = t.signIn(ctx); err == nil {
			leave = t.every(250*time.Millisecond, func() error {
				n++
				return open(pages[n%len(pages)])
			})
		}
		return err
	})
	if leave(); err != nil {
		return nil, err
	}
	browsing, _ := summarize(drained, rate)
	browsing.name = "deliveries a second while someone browses"

	api, apiErr := t.slowest("API calls", apiPages, open)
	console, consoleErr := t.slowest("console pages", consolePages, open)
	portal, portalErr := t.slowest("portal pages", portalPages, open)
	return []figure{browsing, api, console, portal}, errors.Join(apiErr, consoleErr, portalErr)
}

// signIn enters the console, and the busy tenant's portal. It returns a way to open any of the pages.
func (t *trial) signIn(ctx context.Context) (open func(path string) error, _ error) {
	v, err := t.visit(ctx, "admin listener is up")
	if err != nil {
		return nil, err
	}
	if _, err := v.post(ctx, "/console/sign-in", url.Values{"token": {adminToken}}); err != nil {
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
	home, err := v.post(ctx, "/portal/enter", url.Values{"link": {link.URL}})
	return func(path string) error { return v.get(ctx, strings.Replace(path, portalHome, home, 1)) }, err
}
