package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// apiClient holds each answer against the relay's own OpenAPI document.
type apiClient struct {
	*harness.Admin
	t          *testing.T
	operations []apiOperation
	schemas    huma.Registry
}

type apiOperation struct {
	method, path string // the path is below /api/v1, and has {parameters}
	Responses    map[string]struct {
		Content map[string]struct{ Schema *huma.Schema }
	}
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func newAPIClient(t *testing.T, a *harness.Admin) *apiClient {
	reply := a.Call(t, harness.ReadToken, "GET", "/api/v1/openapi.json", "")
	// Huma's validator has no type that is null alone, and a struct is no boolean.
	reply.Body = strings.ReplaceAll(reply.Body, `{"type":"null"}`, `{"type":["boolean","null"]}`)
	doc := harness.Decode[struct {
		OpenAPI    string
		Paths      map[string]map[string]apiOperation
		Components struct{ Schemas map[string]*huma.Schema }
	}](t, http.StatusOK, reply)
	require.Equal(t, "3.1.0", doc.OpenAPI)
	c := &apiClient{Admin: a, t: t, schemas: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)}
	for name, schema := range doc.Components.Schemas {
		schema.PrecomputeMessages()
		c.schemas.Map()[name] = schema
	}
	for _, path := range slices.Sorted(maps.Keys(doc.Paths)) {
		for method, op := range doc.Paths[path] {
			op.method, op.path = strings.ToUpper(method), strings.TrimPrefix(path, "/api/v1")
			c.operations = append(c.operations, op)
		}
	}
	return c
}

// in is the client for a subtest.
func (c apiClient) in(t *testing.T) *apiClient {
	c.t = t
	return &c
}

// do makes a request, such as "GET /status", with the admin token.
func (c *apiClient) do(request, body string, headers ...string) harness.Reply {
	c.t.Helper()
	return c.as(harness.AdminToken, request, body, headers...)
}

func (c *apiClient) as(token, request, body string, headers ...string) harness.Reply {
	c.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	reply := c.Call(c.t, token, method, "/api/v1"+target, body, headers...)
	path, _, _ := strings.Cut(target, "?")
	for _, op := range c.operations {
		if op.method == method && regexp.MustCompile("^"+pathParameter.ReplaceAllString(op.path, "[^/]+")+"$").MatchString(path) {
			c.requireDocumented(op, reply)
		}
	}
	return reply
}

func (c *apiClient) requireDocumented(op apiOperation, reply harness.Reply) {
	c.t.Helper()
	status := strconv.Itoa(reply.Status)
	if reply.Status >= 400 {
		status = "default"
	}
	schema := op.Responses[status].Content[reply.Header.Get("Content-Type")].Schema
	require.NotNil(c.t, schema, "%s %s has no such response: %+v", op.method, op.path, reply)
	var body any
	require.NoError(c.t, json.Unmarshal([]byte(reply.Body), &body))
	var result huma.ValidateResult
	huma.Validate(c.schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, body, &result)
	require.Empty(c.t, result.Errors, "%s %s", op.method, op.path)
}

// ok requires 200, and returns the body.
func (c *apiClient) ok(request, body string, headers ...string) string {
	c.t.Helper()
	reply := c.do(request, body, headers...)
	require.Equal(c.t, http.StatusOK, reply.Status, reply.Body)
	return reply.Body
}

// apiResult requires 200, and reads the body.
func apiResult[T any](c *apiClient, request, body string, headers ...string) T {
	c.t.Helper()
	return harness.Decode[T](c.t, http.StatusOK, c.do(request, body, headers...))
}

// add stores an endpoint for the tenant of its own name, with a receiver of its own.
func (c *apiClient) add(name string) *harness.Receiver {
	c.t.Helper()
	r := harness.NewReceiver(c.t)
	body, err := json.Marshal(map[string]string{"name": name, "tenant": name, "url": r.URL, "secret": harness.Secret, "retry": "none"})
	require.NoError(c.t, err)
	reply := c.do("POST /endpoints", string(body))
	require.Equal(c.t, http.StatusCreated, reply.Status, reply.Body)
	return r
}

// requireProblem returns the detail of a problem that has this status, and faults at just these locations.
func requireProblem(t *testing.T, reply harness.Reply, status int, locations ...string) string {
	t.Helper()
	p := harness.Decode[huma.ErrorModel](t, status, reply)
	require.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
	require.Equal(t, status, p.Status)
	require.NotEmpty(t, p.Detail)
	var found []string
	for _, e := range p.Errors {
		found = append(found, e.Location)
	}
	require.ElementsMatch(t, locations, found, reply.Body)
	return p.Detail
}

// TestAPI has its subtests share a leader and a standby, each with tenants of its own.
func TestAPI(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("first", "--tenant", "first")
	leader := newAPIClient(t, w.RunAdmin("OUTBOX_LOG_LEVEL=debug"))
	standby := newAPIClient(t, w.StartAdmin())
	for _, test := range []struct {
		name string
		run  func(t *testing.T, w *harness.World, c, other *apiClient)
	}{
		{"tokens", apiTokens}, {"secrets", apiHidesSecrets}, {"bad input", apiBadInput},
		{"endpoint's life", apiEndpointLife}, {"repeated add", apiRepeatedAdd}, {"repeated rotation", apiRepeatedRotation},
		{"import", apiImport}, {"history", apiHistory}, {"repairs", apiRepairs},
	} {
		t.Run(test.name, func(t *testing.T) {
			own := *w
			own.T = t
			test.run(t, &own, standby.in(t), leader.in(t))
			for _, secret := range []string{harness.AdminToken, harness.ReadToken, "whsec_"} {
				require.NotContains(t, leader.Log()+standby.Log(), secret)
			}
		})
	}
}
