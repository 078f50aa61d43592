package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

func apiEndpointLife(t *testing.T, w *harness.World, c, _ *apiClient) {
	r := c.add("life")
	require.Equal(t, admin.Updated, apiResult[admin.Saved](c, "PATCH /endpoints/life", `{"types": ["order.*"], "concurrency": 4}`).Result)
	w.InsertFor("life", "user.created", "life-0")
	w.InsertFor("life", "order.paid", "life-1")
	w.Quiesce()
	require.Equal(t, []string{"life-1"}, r.Accepted())

	trial := apiResult[admin.Trial](c, "POST /endpoints/life/test", `{"payload": {"n":  12345678901234567890}}`)
	require.True(t, trial.OK)
	require.Contains(t, string(r.Requests(trial.EventID)[0].Body), `{"n":  12345678901234567890}`)

	require.Equal(t, "moving", apiResult[admin.Endpoint](c, "POST /endpoints/life/pause", `{"reason": "moving"}`).Reason)
	w.InsertFor("life", "order.paid", "life-2")
	w.Settle()
	require.JSONEq(t, w.Must("endpoints", "show", "life", "--json"), c.ok("GET /endpoints/life", ""))
	require.JSONEq(t, w.Must("endpoints", "list", "--state=paused", "--json"), c.ok("GET /endpoints?state=paused", ""))
	require.EqualValues(t, 1, apiResult[store.Status](c, "GET /status", "").Pending)
	require.Equal(t, store.Active, apiResult[admin.Resumed](c, "POST /endpoints/life/resume", "").State)
	r.Await("life-2")

	r.AnswerStatus(http.StatusGone)
	w.InsertFor("life", "order.paid", "life-3")
	w.Until(`SELECT state = 'disabled' FROM outbox.endpoints WHERE name = 'life'`)
	requireProblem(t, c.do("POST /endpoints/life/replay", `{"dead": true}`), http.StatusConflict)
	r.AnswerStatus(http.StatusOK)
	w.InsertFor("life", "order.paid", "life-4")
	require.NotNil(t, apiResult[admin.Resumed](c, "POST /endpoints/life/resume?wait=25", "").CaughtUp)
	r.Await("life-4")

	removed := c.ok("DELETE /endpoints/life", "", "Idempotency-Key", "life")
	require.Equal(t, removed, c.ok("DELETE /endpoints/life", "", "Idempotency-Key", "life"))
	requireProblem(t, c.do("GET /endpoints/life", ""), http.StatusNotFound)
}

func apiRepeatedAdd(t *testing.T, w *harness.World, c, other *apiClient) {
	arrived := make(chan harness.Request, 1)
	url := harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived <- harness.Request{Header: r.Header, Body: body}
	})
	with := func(more string) string { return fmt.Sprintf(`{"name": "twice", "url": %q, %s}`, url, more) }
	body := with(`"tenant": "twice"`)
	var replies [4]harness.Reply
	var racing sync.WaitGroup
	for i := range replies {
		racing.Go(func() { replies[i] = []*apiClient{c, other}[i%2].do("POST /endpoints", body) })
	}
	racing.Wait()
	saved := harness.Decode[admin.Saved](t, http.StatusCreated, replies[0])
	for _, reply := range append(replies[1:], c.do("POST /endpoints", with("\r\n"+`"filter": null, "tenant":"twice"`))) {
		require.Equal(t, saved, harness.Decode[admin.Saved](t, http.StatusCreated, reply))
		require.Equal(t, "/api/v1/endpoints/twice", reply.Header.Get("Location"))
	}
	w.InsertFor("twice", "t", "twice")
	w.Quiesce()
	verifier, err := standardwebhooks.NewWebhook(saved.Secret)
	require.NoError(t, err)
	require.Len(t, arrived, 1)
	request := <-arrived
	require.NoError(t, verifier.Verify(request.Body, request.Header))

	for _, different := range []string{
		`"tenant": "other"`, `"all_tenants": true`, `"tenant": "twice", "paused": true`, `"tenant": "twice", "timeout": "3s"`,
		`"tenant": "twice", "secret": "` + harness.Secret + `"`,
	} {
		requireProblem(t, c.do("POST /endpoints", with(different)), http.StatusConflict)
	}
	c.ok("PATCH /endpoints/twice", `{"timeout": "3s"}`)
	requireProblem(t, c.do("POST /endpoints", body), http.StatusConflict)

	// A secret that this request did not make is not given to it.
	c.ok("PATCH /endpoints/twice", `{"timeout": null, "secret": "`+harness.Secret+`"}`)
	requireProblem(t, c.do("POST /endpoints", body), http.StatusConflict)
}

func apiRepeatedRotation(t *testing.T, _ *harness.World, c, other *apiClient) {
	const rotate, key = "POST /endpoints/turn/rotate", "Idempotency-Key"
	c.add("turn")
	first := c.ok(rotate, "", key, "1")
	require.Contains(t, first, "whsec_")
	c.ok("PATCH /endpoints/turn", `{"timeout": "3s"}`)
	require.Equal(t, first, other.ok(rotate, "{}", key, "1"))
	require.True(t, apiResult[admin.Trial](c, "POST /endpoints/turn/test", "").OK, "the receiver has only the first secret")
	require.Contains(t, requireProblem(t, c.do(rotate, `{"grace": "0"}`, key, "1"), http.StatusConflict), "different request")
	require.Contains(t, requireProblem(t, c.do(rotate, "", key, "2"), http.StatusConflict), "previous secret")
	requireProblem(t, c.do(rotate, ""), http.StatusConflict)
	require.NotEqual(t, c.ok(rotate, `{"grace": "0"}`), c.ok(rotate, `{"grace": "0"}`), "without a key, each is a rotation")

	private, public, err := signer.GenerateKeyPair(signer.Standard)
	require.NoError(t, err)
	own := fmt.Sprintf(`{"secret": %q}`, private)
	require.Equal(t, c.ok(rotate, own), other.ok(rotate, own))
	pair := apiResult[admin.Saved](c, rotate, `{"force": true}`, key, "3")
	require.Empty(t, pair.Secret)
	require.NotContains(t, []string{"", public}, pair.PublicKey)
	require.Equal(t, pair, apiResult[admin.Saved](other, rotate, `{"force": true}`, key, "3"))
}

func apiImport(t *testing.T, _ *harness.World, c, other *apiClient) {
	url := harness.NewReceiver(t).URL
	var lines string
	for i := range 3 {
		lines += fmt.Sprintf(`{"name": "many-%d", "tenant": "many", "url": %q}`+"\r\n", i, url)
	}
	requireProblem(t, c.do("POST /endpoints/import", lines+`{"name": "x", "url": 1, "tenant": "x"}`), http.StatusUnprocessableEntity, "body.line 4")
	requireProblem(t, c.do("POST /endpoints/import", strings.Repeat("{}\n", 1001)), http.StatusRequestEntityTooLarge)
	require.Equal(t, 3, apiResult[admin.Imported](c, "POST /endpoints/import?dry_run=true", lines).Added)

	first := apiResult[admin.Imported](c, "POST /endpoints/import", lines, "Content-Type", "application/x-ndjson")
	again := apiResult[admin.Imported](other, "POST /endpoints/import", lines)
	require.Equal(t, [2]int{3, 3}, [2]int{first.Added, again.Unchanged})
	for i, saved := range first.Endpoints {
		require.NotEmpty(t, saved.Secret)
		require.Equal(t, saved.Secret, again.Endpoints[i].Secret)
	}
	require.Equal(t, []any{"many-0", "many-1", "many-2"}, apiPages(c, "/endpoints?tenant=many", "endpoints", "name"))
}
