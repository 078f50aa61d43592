package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func (v *visit) checkEndpoints(ctx context.Context) {
	var stale int
	var counts store.EndpointCounts
	var known []store.Listing
	var err, keyErr error
	if v.installed {
		if counts, err = v.store.CountEndpoints(ctx); v.failed("endpoint", err) {
			return
		}
		if known, err = v.store.ListEndpoints(ctx, store.EndpointQuery{Name: endpoint.DefaultName, Limit: 1}); v.failed("endpoint", err) {
			return
		}
		stale, keyErr = v.checkKeys(ctx)
	}
	stored := counts.Total() - int64(len(known))
	switch {
	case v.deployment.HasEndpoint:
		v.add("endpoint", OK, "the default endpoint's settings are valid")
	case len(known) > 0:
		v.add("endpoint", Warn, "with these settings the default endpoint would only collect deliveries: "+
			"set OUTBOX_ENDPOINT_URL and OUTBOX_ENDPOINT_SECRET, or run `outbox-relay endpoints remove default`")
	case stored == 0:
		// A warning, because a database is often checked before there is anywhere to send.
		v.add("endpoint", Warn, "%s", setup.ErrNoEndpoint)
	default:
		v.add("endpoint", OK, "stored endpoints: %d", stored)
	}
	switch {
	case v.failed("encryption key", keyErr) || stored == 0:
	case stale > 0:
		v.add("encryption key", Warn, "stored endpoints sealed with another key than the first: %d; "+
			"keep that key in the list until a relay has started with this list, and sealed them anew", stale)
	default:
		v.add("encryption key", OK, "the first key opens every stored endpoint")
	}
}
