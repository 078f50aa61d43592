package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/api"
	"github.com/outbox-relay/outbox-relay/admin/web/console"
	"github.com/outbox-relay/outbox-relay/admin/web/portal"
	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/setup"
)

// serveAdmin starts the admin listener. current returns the settings, with their latest secrets.
func serveAdmin(ctx context.Context, current func() *config.Config, log *zap.Logger) (stop func(), _ error) {
	a, err := admin.OpenShared(func() setup.Target { return target(current()) })
	if err != nil {
		return nil, err
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", current().Admin.Addr)
	if err != nil {
		return nil, usageError{fmt.Errorf("OUTBOX_ADMIN_ADDR: %w: choose another address", err)}
	}
	b := &web.Backend{
		Admin: a, Jobs: admin.NewJobs(a, log), Log: log, PortalURL: current().Admin.PortalURL,
		Tokens: web.FollowTokens(func() (admin, read string) {
			settings := current().Admin
			return settings.Token, settings.ReadToken
		}),
		Default: func() *endpoint.Endpoint { return current().Endpoint },
	}
	stopServing := b.Serve(l, adminRoutes(b))
	stop = sync.OnceFunc(func() {
		b.Jobs.Stop() // first, so that whoever waits for a job hears of its end
		stopServing()
		a.Close()
	})
	// Beside the relay's own stop, and not after it, which might outlast a grace period.
	context.AfterFunc(ctx, stop)
	return stop, nil
}

func adminRoutes(b *web.Backend) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", console.New(b))
	mux.Handle("/api/", api.New(b))
	mux.Handle("/portal/", portal.New(b.Portal(), b.Log))
	return mux
}
