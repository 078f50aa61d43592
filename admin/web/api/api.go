// Package api serves the admin operations as JSON, under /api/v1.
package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin/web"
)

const (
	root = "/api/v1"
	// maxBody has room for an endpoint with its certificates.
	maxBody     = 256 << 10
	bodyTimeout = 15 * time.Second
)

type server struct {
	*web.Backend
	mux *http.ServeMux
	api huma.API
}

// New returns the handler for all that is under /api/.
func New(b *web.Backend) http.Handler {
	s := &server{Backend: b, mux: http.NewServeMux()}
	s.api = humago.New(s.mux, huma.Config{
		OpenAPI: newDocument(), OpenAPIPath: root + "/openapi",
		Formats: huma.DefaultFormats, Transformers: []huma.Transformer{tidyProblem}, RejectUnknownQueryParameters: true,
	})
	s.addStatus()
	s.addEndpoints()
	s.addEndpointActions()
	s.addHistory()
	s.addRepairs()
	s.addJobs()
	s.addPortalLinks()
	allowNulls(s.api.OpenAPI().Components.Schemas)
	return s
}

// route is an operation's place in the API. The read-only token may call it if, and only if, its method is GET.
type route struct {
	method, path string
	id, summary  string
	status       int   // 0: 200
	maxBody      int64 // 0: maxBody
}

// answer is a response that has only a body.
type answer[T any] struct{ Body T }

// add serves an operation whose result is the response's body.
func add[I, T any](s *server, r route, operation func(context.Context, *I) (T, error)) *huma.Operation {
	return register(s, r, func(ctx context.Context, in *I) (*answer[T], error) {
		result, err := operation(ctx, in)
		return &answer[T]{result}, err
	})
}

// register returns the operation's entry in the document.
func register[I, O any](s *server, r route, handler func(context.Context, *I) (*O, error)) *huma.Operation {
	op := r.operation(new(I))
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, problemOf(err, s.documented(r).Parameters)
		}
		if r.method != http.MethodGet {
			// The rest of the input may be secret, or personal data.
			s.Log.Info("accepted an API request", zap.String("operation", r.id), zap.String("endpoint", endpointOf(in)))
		}
		return out, nil
	})
	return s.documented(r)
}

// endpointOf is the name in an input's path, or empty.
func endpointOf(in any) string {
	if e, ok := in.(interface{ endpoint() string }); ok {
		return e.endpoint()
	}
	return ""
}
