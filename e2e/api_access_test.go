package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// eachRoute lists a request for each operation in the document, about an endpoint and its event of the same name, and a job.
func eachRoute(c *apiClient, name string) (requests []string) {
	job := c.do("POST /endpoints/"+name+"/resume", "").Header.Get("Location")
	for _, op := range c.operations {
		path := strings.Replace(op.path, "/jobs/{id}", strings.TrimPrefix(job, "/api/v1"), 1)
		requests = append(requests, op.method+" "+pathParameter.ReplaceAllString(path, name))
	}
	require.Contains(c.t, requests, "DELETE /endpoints/"+name)
	return requests
}

func apiTokens(t *testing.T, w *harness.World, c, _ *apiClient) {
	c.add("guarded")
	w.InsertFor("guarded", "t", "guarded")
	w.Settle()
	routes := append(eachRoute(c, "guarded"), "GET /openapi.json")
	const state = `SELECT (SELECT revision FROM outbox.checkpoint) || ' ' || (SELECT count(*) FROM outbox.jobs)`
	before := harness.Value[string](w, state)
	url := harness.Decode[struct{ URL string }](t, http.StatusCreated, c.do("POST /portal-links", `{"tenant": "guarded"}`)).URL
	_, link, _ := strings.Cut(url, "#")
	require.NotEmpty(t, link)

	for _, request := range routes {
		for _, token := range []string{"", "not-the-token-0123456789abcdef", harness.AdminToken[1:], harness.AdminToken + "0", link} {
			reply := c.as(token, request, "{}")
			requireProblem(t, reply, http.StatusUnauthorized)
			require.Contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
		}
		// A token counts in its header alone.
		requireProblem(t, c.as("", request+"?token="+harness.AdminToken, "", "Authorization", "Basic "+harness.AdminToken), http.StatusUnauthorized)

		if reply := c.as(harness.ReadToken, request, "{}"); strings.HasPrefix(request, "GET ") {
			require.Equal(t, http.StatusOK, reply.Status, "%s: %s", request, reply.Body)
			require.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
		} else {
			requireProblem(t, reply, http.StatusForbidden)
		}
	}
	require.Equal(t, before, harness.Value[string](w, state))
	requireProblem(t, c.as("", "GET /nowhere", ""), http.StatusUnauthorized)
	require.Equal(t, http.StatusOK, c.as("", "GET /status", "", "Authorization", "bearer  "+harness.AdminToken).Status)
}

func apiHidesSecrets(t *testing.T, w *harness.World, c, _ *apiClient) {
	const hidden = "h1dd3n0123456789abcdef"
	echo := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("X-Key")+" "+r.URL.RawQuery, http.StatusBadRequest)
	})
	saved := harness.Decode[admin.Saved](t, http.StatusCreated, c.do("POST /endpoints", fmt.Sprintf(
		`{"name": "hush", "tenant": "hush", "retry": "none", "url": "%s/?key=%s", "headers": {"X-Key": %[2]q}}`, echo, hidden)))
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, payload, headers) VALUES ('hush', 't', 'hush', '{"a":  1}', jsonb_build_object('X-Own', $1::text))`, hidden)
	w.Quiesce()
	rotated := apiResult[admin.Saved](c, "POST /endpoints/hush/rotate", "", "Idempotency-Key", "hush")

	for _, request := range append(eachRoute(c, "hush"), "GET /events/hush?payload=true") {
		for _, secret := range []string{hidden, saved.Secret, rotated.Secret} {
			require.NotContains(t, c.as(harness.ReadToken, request, "").Body, secret, request)
		}
	}
	shown := harness.Decode[admin.EventDetail](t, http.StatusOK, c.as(harness.ReadToken, "GET /events/hush?payload=true", ""))
	require.Equal(t, `{"a":  1}`, *shown.Payload)
	require.Contains(t, c.ok("GET /events/hush?payload=true", ""), hidden, "the admin token gets the event's headers")

	// What a listing shows must not be stored in the place of what it hides.
	masked := apiResult[admin.Endpoint](c, "GET /endpoints/hush", "").Settings
	requireProblem(t, c.do("PATCH /endpoints/hush", fmt.Sprintf(`{"url": %q, "headers": %q}`, masked["url"], masked["headers"])),
		http.StatusUnprocessableEntity, "body.url", "body.headers")
}

func apiBadInput(t *testing.T, _ *harness.World, c, _ *apiClient) {
	const secret = "s3cr3t-0123456789"
	for _, bad := range []struct {
		request, body string
		status        int
		locations     string
	}{
		{"GET /nowhere", "", 404, ""},
		{"GET /docs", "", 404, ""},
		{"GET /endpoints/", "", 404, ""},
		{"PUT /endpoints/first", "", 405, ""},
		{"GET /endpoints/absent", "", 404, ""},
		{"GET /endpoints/a%00b", "", 422, "path.name"},
		{"DELETE /endpoints/a%FFb", "", 422, "path.name"},
		{"DELETE /endpoints/absent", "", 404, ""},
		{"GET /events/" + harness.AdminToken, "", 404, ""},
		{"GET /events/a%00", "", 422, "path.id"},
		{"GET /jobs/a%00", "", 404, ""},
		{"GET /jobs?state=lost", "", 422, "query.state"},
		{"GET /endpoints?state=lost", "", 422, "query.state"},
		{"GET /endpoints?tenant=", "", 422, "query.tenant"},
		{"GET /events?tenant=a&tenant=b", "", 422, "query.tenant"},
		{"GET /events?tenant=a;b", "", 422, "query"},
		{"GET /events?tennant=a", "", 422, "query.tennant"},
		{"GET /events?token=" + harness.AdminToken, "", 422, "query.token"},
		{"GET /events?limit=1001", "", 422, "query.limit"},
		{"GET /events?since=yesterday", "", 422, "query.since"},
		{"GET /deliveries?after=x", "", 422, "query.after"},
		{"POST /endpoints", "", 400, ""},
		{"POST /endpoints", `{"secret": "` + secret, 400, "body"},
		{"POST /endpoints", `["` + secret + `"]`, 422, "body"},
		{"POST /endpoints", `{"name": "a", "name": "b", "colour": 1}`, 422, "body.name body.colour"},
		{"POST /endpoints", `{"name": "a b", "url": "ftp://` + secret + `", "timeout": "soon"}`, 422, "body.name body.tenant body.url body.timeout"},
		{"POST /endpoints", `{"filter": "` + strings.Repeat("a", 256<<10) + `"}`, 413, ""},
		{"PATCH /endpoints/first", `{"tenant": "b", "paused": false, "name": "c"}`, 422, "body.tenant body.paused body.name"},
		{"PATCH /endpoints/first", `{"previous_secret": "` + secret + `!"}`, 422, "body.previous_secret"},
		{"PATCH /endpoints/default", `{"timeout": "1s"}`, 409, ""},
		{"POST /endpoints/first/rotate", `{"secret": "` + secret, 400, "body"},
		{"POST /endpoints/first/rotate", `{"secrett": "` + secret + `"}`, 422, "body.secrett"},
		{"POST /endpoints/first/rotate", `{"secret": ""}`, 422, "body.secret"},
		{"POST /endpoints/first/rotate", `{"grace": "long"}`, 422, "body.grace"},
		{"POST /endpoints/first/test", `{"payload": "text"}`, 422, "body.payload"},
		{"POST /endpoints/first/replay", `{}`, 422, "body"},
		{"POST /endpoints/first/replay", `{"until": "1h"}`, 422, "body.until"},
		{"POST /endpoints/first/replay", `{"event": "absent"}`, 404, ""},
		{"POST /endpoints/first/discard", `{"all": true, "dry-run": true}`, 422, "body.dry-run"},
		{"POST /endpoints/first/discard", `{"all": true, "dry_run": "yes"}`, 422, "body.dry_run"},
		{"POST /endpoints/first/discard?dry_run=true", `{"all": true}`, 422, "query.dry_run"},
		{"POST /erase", `{"tenant": ""}`, 422, "body"},
		{"POST /erase", `{"key": "\u0000"}`, 422, "body.key"},
	} {
		t.Run(fmt.Sprintf("%.30s %.30s", bad.request, bad.body), func(t *testing.T) {
			reply := c.in(t).do(bad.request, bad.body)
			require.NotRegexp(t, "^[^`]* --", requireProblem(t, reply, bad.status, strings.Fields(bad.locations)...), "a flag, outside any command")
			require.NotContains(t, reply.Body, secret)
			require.NotContains(t, reply.Body, harness.AdminToken)
		})
	}
	require.Equal(t, "GET, HEAD, PATCH, DELETE", c.do("PUT /endpoints/first", "").Header.Get("Allow"))
	requireProblem(t, c.do("POST /erase", "<a/>", "Content-Type", "text/xml"), http.StatusUnsupportedMediaType, "body")
	c.ok("POST /erase", `{"key": "as curl sends it"}`, "Content-Type", "application/x-www-form-urlencoded")
	require.Equal(t, store.Active, apiResult[admin.Endpoint](c, "GET /endpoints/first", "").State)
}
