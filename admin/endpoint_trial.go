package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/send"
)

// Sample is the event that TestEndpoint sends. An empty field takes a default.
type Sample struct{ Type, Payload string }

// Trial is the outcome of a test request.
type Trial struct {
	OK         bool   `json:"ok"`
	EventID    string `json:"event_id"`
	StatusCode *int   `json:"status_code"` // nil: no answer came
	DurationMS int64  `json:"duration_ms"`
	Error      string `json:"error"`
	Response   string `json:"response"` // the beginning of a failure's body
}

// TestEndpoint sends one signed request from this process, whatever the endpoint's
// state and routing, and records nothing. fromEnvironment is the default endpoint, or nil.
func (a *Admin) TestEndpoint(ctx context.Context, name string, sample Sample, fromEnvironment *endpoint.Endpoint) (Trial, error) {
	ev := &event.Event{
		ID: "test_" + rand.Text(), Type: cmp.Or(strings.TrimSpace(sample.Type), "outbox.test"), CreatedAt: time.Now(),
		Payload: []byte(cmp.Or(strings.TrimSpace(sample.Payload), `{"test":true}`)),
	}
	if !isLine(ev.Type, maxType) {
		return Trial{}, notALine("type", maxType)
	}
	if !json.Valid(ev.Payload) || ev.Payload[0] != '{' && ev.Payload[0] != '[' {
		return Trial{}, invalid("payload", "is not a JSON object or array")
	}
	ep, err := a.toTest(ctx, name, fromEnvironment)
	if err != nil {
		return Trial{}, err
	}
	client := send.NewClient(a.latest().Sending)
	defer client.Close()
	r := client.Send(ctx, ep, ev, send.History{})
	trial := Trial{OK: r.OK(), EventID: ev.ID, DurationMS: r.Duration.Milliseconds(), Error: r.Error, Response: r.Response}
	if r.Status != 0 {
		trial.StatusCode = &r.Status
	}
	return trial, nil
}

func (a *Admin) toTest(ctx context.Context, name string, fromEnvironment *endpoint.Endpoint) (*endpoint.Endpoint, error) {
	if name == endpoint.DefaultName {
		if fromEnvironment == nil {
			return nil, invalid("OUTBOX_ENDPOINT_URL", "is not set, and the default endpoint's settings are stored nowhere: give this command the relay's variables")
		}
		return fromEnvironment, nil
	}
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	// A copy's endpoints are production's customers. An operator's shell may lack the label.
	if err := cp.CopyError(cmp.Or(a.target.Environment, cp.Environment)); err != nil {
		return nil, conflict("%w", err)
	}
	def, err := a.openNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	return def.Endpoint()
}
