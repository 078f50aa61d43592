// Package web is the admin listener: what the API, the console and the portal have in common.
package web

import (
	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Backend is what handlers work with. Call its functions in each request, since secrets rotate.
type Backend struct {
	Admin *admin.Admin
	// Jobs runs what must not end with its request.
	Jobs   *admin.Jobs
	Log    *zap.Logger
	Tokens func() Tokens
	// Default returns the default endpoint, or nil.
	Default func() *endpoint.Endpoint
	// PortalURL is the origin at which customers reach the portal, or empty.
	PortalURL string
}

// Portal makes and opens links. Replacing the admin token ends them all.
func (b *Backend) Portal() *admin.Portal {
	return b.Admin.Portal(func() []byte { return b.Tokens().Key(Operator, "portal link") })
}
