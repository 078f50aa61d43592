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
}
