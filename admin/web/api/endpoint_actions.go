package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

func (s *server) addEndpointActions() {
	add(s, route{method: "POST", path: "/endpoints/{name}/pause", id: "pause-endpoint", summary: "Have an endpoint collect its deliveries"}, s.pause)
	add(s, route{method: "POST", path: "/endpoints/{name}/rotate", id: "rotate-secret", summary: "Give an endpoint a new secret"}, s.rotate)
	add(s, route{method: "POST", path: "/endpoints/{name}/test", id: "test-endpoint", summary: "Send one signed request, and record nothing"}, s.test)
}

// orZero is an optional body.
func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }

type pauseRequest struct {
	Reason string `json:"reason,omitempty" doc:"A note for whoever finds it paused."`
}

type pauseInput struct {
	Named
	Body *pauseRequest
}

func (s *server) pause(ctx context.Context, in *pauseInput) (admin.Endpoint, error) {
	return s.Admin.PauseEndpoint(ctx, in.Name, orZero(in.Body).Reason)
}

type rotateRequest struct {
	Secret *string `json:"secret,omitempty" doc:"The new secret. Without it, one is generated."`
	Grace  string  `json:"grace,omitempty" doc:"How long the old secret stays in use. 0 ends it at once. Default: 24h"`
	Force  bool    `json:"force,omitempty" doc:"Rotate although an earlier rotation's grace period has not ended."`
}

type rotateInput struct {
	Named
	Keyed
	Body *rotateRequest
}

func (s *server) rotate(ctx context.Context, in *rotateInput) (admin.Saved, error) {
	body := orZero(in.Body)
	grace, err := endpoint.ParseDuration(cmp.Or(strings.TrimSpace(body.Grace), admin.UsualGrace.String()), 0, admin.MaxGrace)
	if err != nil {
		return admin.Saved{}, &admin.Invalid{Field: "grace", Err: err}
	}
	secret := orZero(body.Secret)
	if body.Secret != nil && secret == "" {
		return admin.Saved{}, &admin.Invalid{Field: "secret", Err: errors.New("is empty: give one, or leave it out to have one made")}
	}
	// A secret of the client's own names the rotation as well as a key does.
	return s.Admin.RotateSecret(ctx, in.Name, admin.Rotation{Secret: secret, Grace: grace, Force: body.Force, Key: cmp.Or(in.Key, secret)})
}

type testRequest struct {
	Type    string          `json:"type,omitempty" doc:"The event's type. Default: outbox.test"`
	Payload json.RawMessage `json:"payload,omitempty" doc:"An object or an array, sent byte for byte."`
}

type testInput struct {
	Named
	Body *testRequest
}

func (s *server) test(ctx context.Context, in *testInput) (admin.Trial, error) {
	body := orZero(in.Body)
	if string(body.Payload) == "null" {
		body.Payload = nil
	}
	return s.Admin.TestEndpoint(ctx, in.Name, admin.Sample{Type: body.Type, Payload: string(body.Payload)}, s.Default())
}
