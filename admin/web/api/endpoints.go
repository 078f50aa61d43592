package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// An import this small is one transaction, and fits the relay's memory.
const maxImportLines, maxImportBytes = 1000, 2 << 20

// Named is the path of an endpoint. Huma reads only those embedded types that are exported.
type Named struct {
	Name string `path:"name" doc:"The endpoint's name."`
}

func (n Named) endpoint() string { return n.Name }

func (s *server) addEndpoints() {
	add(s, route{method: "GET", path: "/endpoints", id: "list-endpoints", summary: "List endpoints, by name"}, s.listEndpoints)
	add(s, route{method: "GET", path: "/endpoints/{name}", id: "show-endpoint", summary: "Show an endpoint, with its unfinished deliveries counted"},
		func(ctx context.Context, in *Named) (admin.EndpointDetail, error) {
			return s.Admin.ShowEndpoint(ctx, in.Name)
		})

	op := register(s, route{method: "POST", path: "/endpoints", id: "add-endpoint", summary: "Add an endpoint", status: http.StatusCreated}, s.addEndpoint)
	op.Description = "The same body gets the same answer again, with any generated secret, until the endpoint is changed. Another body under the name is a conflict."
	s.describeBody(op, "NewEndpoint", newEndpointSchema())

	op = add(s, route{method: "PATCH", path: "/endpoints/{name}", id: "update-endpoint", summary: "Change the given settings, and no others"}, s.updateEndpoint)
	op.Description = "An empty or null setting takes its default."
	s.describeBody(op, "EndpointSettings", settingsSchema())

	op = add(s, route{method: "POST", path: "/endpoints/import", id: "import-endpoints", summary: "Add or update many endpoints, all or none", maxBody: maxImportBytes}, s.importEndpoints)
	op.Description = fmt.Sprintf("The body has a NewEndpoint on each of up to %d lines. A repeated line gets its generated secret again.", maxImportLines)
}

type listEndpointsInput struct {
	Tenant   string `query:"tenant" doc:"Only this tenant's own."`
	State    string `query:"state" doc:"Only those that are active, paused or disabled."`
	Problems bool   `query:"problems" doc:"Only those that the leader can't send to."`
	Paging
}

func (s *server) listEndpoints(ctx context.Context, in *listEndpointsInput) (admin.EndpointPage, error) {
	return s.Admin.ListEndpoints(ctx, store.EndpointQuery{
		Tenant: in.Tenant, State: store.State(in.State), WithProblem: in.Problems, After: in.After, Limit: in.Limit,
	})
}

type addedOutput struct {
	Location string `header:"Location"`
	Body     admin.Saved
}

func (s *server) addEndpoint(ctx context.Context, in *DefinitionBody) (*addedOutput, error) {
	e, err := admin.ParseEndpoint(in.RawBody)
	if err != nil {
		return nil, err
	}
	e.Repeatable = true
	saved, err := s.Admin.AddEndpoint(ctx, e, false)
	return &addedOutput{root + "/endpoints/" + saved.Name, saved}, err
}

type updateInput struct {
	Named
	DefinitionBody
}

func (s *server) updateEndpoint(ctx context.Context, in *updateInput) (admin.Saved, error) {
	changes, err := admin.ParseChanges(in.RawBody)
	if err != nil {
		return admin.Saved{}, problemOf(err, nil) // a name here is the body's, not the path's
	}
	return s.Admin.UpdateEndpoint(ctx, in.Name, changes)
}

type importInput struct {
	DryRun  bool   `query:"dry_run" doc:"Check the lines and count the changes, but make none."`
	RawBody []byte `contentType:"application/x-ndjson"`
}

func (s *server) importEndpoints(ctx context.Context, in *importInput) (admin.Imported, error) {
	// Counted before they are parsed, which takes far more memory than they do.
	count := 0
	for line := range bytes.Lines(in.RawBody) {
		if len(bytes.TrimSpace(line)) > 0 {
			count++
		}
	}
	if count > maxImportLines {
		return admin.Imported{}, huma.NewError(http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body has %d lines, and the limit is %d: split it, or use `outbox-relay endpoints import`", count, maxImportLines))
	}
	lines, err := admin.ReadImport(bytes.NewReader(in.RawBody))
	if err != nil {
		return admin.Imported{}, err
	}
	for i := range lines {
		lines[i].Repeatable = true
	}
	return s.Admin.ImportEndpoints(ctx, lines, false, in.DryRun)
}
