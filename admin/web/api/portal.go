package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/portal"
)

func (s *server) addPortalLinks() {
	add(s, route{method: "POST", path: "/portal-links", id: "create-portal-link", summary: "Make a link to one tenant's portal", status: http.StatusCreated}, s.link)
}

type linkRequest struct {
	Tenant         string   `json:"tenant" doc:"Whose endpoints and events the link opens."`
	ExpiresIn      string   `json:"expires_in,omitempty" doc:"From 1s to 24h. Default: 1h"`
	Title          string   `json:"title,omitempty" doc:"Heads the pages. Default: Webhooks"`
	ReturnURL      string   `json:"return_url,omitempty" doc:"Leads back to the application."`
	EventTypes     []string `json:"event_types,omitempty" doc:"Offered beside the types of the tenant's recent events. They restrict nothing."`
	MaxEndpoints   int      `json:"max_endpoints,omitempty" minimum:"1" doc:"The most endpoints that the tenant may have, up to 1000. Default: 10"`
	MaxConcurrency int      `json:"max_concurrency,omitempty" minimum:"1" doc:"The most concurrency that it may give each, up to 256. Default: 16"`
}

type linkInput struct {
	Body   linkRequest
	origin string
}

// Resolve notes where the API was called.
func (in *linkInput) Resolve(ctx huma.Context) []error {
	if in.origin = "http://" + ctx.Host(); strings.HasPrefix(ctx.Header("X-Forwarded-Proto"), "https") {
		in.origin = "https://" + ctx.Host()
	}
	return nil
}

type portalLink struct {
	URL       string    `json:"url" doc:"A secret: send the customer's browser to it."`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *server) link(_ context.Context, in *linkInput) (portalLink, error) {
	b := in.Body
	token, expires, err := s.Portal().Link(admin.NewLink{
		Tenant: b.Tenant, ExpiresIn: b.ExpiresIn, Title: b.Title, ReturnURL: b.ReturnURL, Types: b.EventTypes,
		MaxEndpoints: b.MaxEndpoints, MaxConcurrency: b.MaxConcurrency,
	})
	return portalLink{portal.URL(cmp.Or(s.PortalURL, in.origin), token), expires}, err
}
