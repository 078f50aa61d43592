package api

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

func newDocument() *huma.OpenAPI {
	return &huma.OpenAPI{
		Info: &huma.Info{Title: "outbox-relay", Version: "1", Description: "Endpoints, history and repair. The read-only token may only GET."},
		Components: &huma.Components{
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"token": {Type: "http", Scheme: "bearer", Description: "OUTBOX_ADMIN_TOKEN or OUTBOX_ADMIN_READ_TOKEN."},
			},
		},
		Security: []map[string][]string{{"token": {}}},
	}
}

func (r route) operation(input any) huma.Operation {
	tag, _, _ := strings.Cut(r.path[1:], "/")
	// The admin package parses a raw body, as it does for the commands.
	_, raw := reflect.TypeOf(input).Elem().FieldByName("RawBody")
	return huma.Operation{
		Method: r.method, Path: root + r.path, OperationID: r.id, Summary: r.summary, Tags: []string{tag},
		DefaultStatus: r.status, MaxBodyBytes: cmp.Or(r.maxBody, maxBody), SkipValidateBody: raw,
		BodyReadTimeout: bodyTimeout,
	}
}

func (s *server) documented(r route) *huma.Operation {
	item := s.api.OpenAPI().Paths[root+r.path]
	return map[string]*huma.Operation{
		http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put, http.MethodPatch: item.Patch, http.MethodDelete: item.Delete,
	}[r.method]
}

// jsonOf describes a JSON body of type T.
func jsonOf[T any](s *server) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}

// allowNulls says that a pointer to a struct may be null. Huma says it only of scalars,
// and a generated client would refuse a status that has no leader.
func allowNulls(registry huma.Registry) {
	for name, schema := range registry.Map() {
		t := registry.TypeFromRef("#/components/schemas/" + name)
		if t == nil {
			continue
		}
		for _, field := range reflect.VisibleFields(t) {
			key := field.Tag.Get("json")
			if p := schema.Properties[key]; p != nil && p.Ref != "" && field.Type.Kind() == reflect.Pointer {
				schema.Properties[key] = &huma.Schema{AnyOf: []*huma.Schema{p, {Type: "null"}}}
			}
		}
	}
}
