package admin

import (
	"bytes"
	"context"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

// Request is what an endpoint is sent for an event. Attempts don't record it, so it follows from the present settings.
type Request struct {
	URL     string // masked
	Dialect string
	Headers string // the endpoint's own, masked
	Body    string
}

// RequestFor needs an event that was shown with its payload. It needs no key.
func (a *Admin) RequestFor(ctx context.Context, name string, e EventDetail) (Request, error) {
	row, err := a.listing(ctx, name)
	if err != nil {
		return Request{}, err
	}
	if e.Payload == nil || e.Type == nil {
		return Request{}, notFound("the event's payload is gone")
	}
	// No envelope depends on the secret or the address.
	shown := row.Shown.Settings
	secret, err := signer.GenerateSecret(signer.Dialect(row.Dialect))
	if err != nil {
		return Request{}, err
	}
	ep, err := endpoint.New(name, endpoint.Settings{URL: "https://example.com", Secret: secret, Dialect: row.Dialect, Format: shown.Format, Options: shown.Options})
	if err != nil {
		return Request{}, invalidSettings(err)
	}
	m := signer.Message{ID: e.ID, Type: *e.Type}
	if e.CreatedAt != nil {
		m.CreatedAt = *e.CreatedAt
	}
	body := bytes.Join(ep.Signer(m.CreatedAt).AppendBody(nil, m, []byte(*e.Payload)), nil)
	return Request{row.URL, row.Dialect, shown.Headers, string(body)}, nil
}
