package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

func importLines(w *harness.World, lines string, flags ...string) (done admin.Imported) {
	w.T.Helper()
	out := w.Pipe(lines, append([]string{"endpoints", "import", "--json"}, flags...)...)
	require.Zero(w.T, out.Status, out.Stderr)
	require.NoError(w.T, json.Unmarshal([]byte(out.Stdout), &done))
	return done
}

const endpointVersions = `SELECT string_agg(xmin::text, ',' ORDER BY name) FROM outbox.endpoints`

func TestImportCanBeRunAgain(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	s := newSignedRequests(w)
	lines := func(more string) string {
		return fmt.Sprintf(`{"name": "generated", "all_tenants": true, "url": %q%s}`+"\n", s.url, more) +
			fmt.Sprintf(`{"name": "given", "tenant": 42, "url": %q, "secret": %q, "paused": true}`, w.Receiver.URL, harness.Secret)
	}
	dry := importLines(w, lines(""), "--dry-run")
	require.Equal(t, admin.Saved{Name: "generated", Result: admin.Added}, dry.Endpoints[0])
	first := importLines(w, lines(`, "timeout": "3s"`))
	require.Equal(t, 2, first.Added)
	require.Empty(t, first.Endpoints[1].Secret)
	w.Must("endpoints", "resume", "given")
	rotated := endpointsJSON[admin.Saved](w, "rotate", "generated").Secret

	versions := harness.Value[string](w, endpointVersions)
	require.Equal(t, 2, importLines(w, lines(`, "timeout": "3s"`)).Unchanged)
	require.Equal(t, 1, importLines(w, lines(""), "--dry-run").Updated)
	require.Equal(t, versions, harness.Value[string](w, endpointVersions))

	changed := importLines(w, lines(`, "types": ["test"]`))
	require.Equal(t, [2]int{1, 1}, [2]int{changed.Updated, changed.Unchanged})
	require.Empty(t, changed.Endpoints[0].Secret)
	require.Equal(t, "15s", shownEndpoint(w, "generated").Settings["timeout"])
	w.Run()
	require.Equal(t, []bool{true, true}, s.next(signer.Standard, first.Endpoints[0].Secret, rotated))
	w.InsertFor("42", "other", "event")
	requireEachOnce(w, "event")
}

func TestImportDoesNotUndoARotation(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	line := fmt.Sprintf(`{"name": "shop", "all_tenants": true, "url": %q, "secret": %q}`, nowhere, harness.Secret)
	importLines(w, line)
	w.Must("endpoints", "rotate", "shop")
	require.Equal(t, 1, importLines(w, line).Unchanged)
}

func TestImportRefusesTheMaskOfAListing(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	line := func(url, secret string) string {
		return fmt.Sprintf(`{"name": "shop", "all_tenants": true, "dialect": "github", "url": %q, "secret": %q}`, url, secret)
	}
	importLines(w, line(nowhere+"/T0KEN", "a-real-secret"))
	shown := shownEndpoint(w, "shop")
	out := w.Pipe(line(shown.URL, shown.Settings["secret"]), "endpoints", "import")
	require.Equal(t, 2, out.Status)
	require.Regexp(t, `url: is masked.*\n.*secret: is masked`, out.Stderr)
}

func TestImportReportsEveryBadLineAndWritesNothing(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("taken", "--tenant", "acme")
	versions := harness.Value[string](w, endpointVersions)
	out := w.Pipe(strings.ReplaceAll(`{"name": "good", "tenant": "a", URL}

		{"name": "good", "tenant": "a", URL}
		{"name": "taken", "tenant": "globex", URL}
		{"name": "taken2", "tenant": null, URL}
		{"name": "typo", "tenant": "a", URL, "filters": "false"}
		{"name": "two", "tenant": "a", URL, "timeout": 5, "secret": "short"}
		{"name": "cut", "tenant": "a"
		{"name": "fine", "tenant": "a", URL}
		{"tenant": "a", URL}`, "URL", `"url": "`+nowhere+`"`), "endpoints", "import")
	require.Equal(t, 2, out.Status)
	require.Equal(t, []string{"line 3: name", "line 4: tenant", "line 5: tenant", "line 6: filters", "line 7: secret", "line 7: timeout", "line 8: is", "line 10: name"},
		regexp.MustCompile(`line \d+: \w+`).FindAllString(strings.ReplaceAll(out.Stderr, "on line", ""), -1))
	require.Equal(t, versions, harness.Value[string](w, endpointVersions))
}

func TestThousandsOfImportedEndpointsGetTheirOwnEvents(t *testing.T) {
	const n = 2500
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("first", "--tenant", "none")
	w.Run()
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"name": "e%d", "tenant": "t%[1]d", "url": %q, "secret": %q, "headers": "X-Tenant: t%[1]d"}`+"\n", i, w.Receiver.URL, harness.Secret)
	}
	require.Equal(t, n, importLines(w, lines.String()).Added)
	w.Exec(`INSERT INTO outbox.events (id, tenant, type, payload) SELECT 't' || i, 't' || i, 'test', '{}' FROM generate_series(0, $1::int - 1) i`, n)
	w.Quiesce()
	require.Len(t, w.Receiver.Accepted(), n)
	for _, req := range w.Receiver.Requests() {
		require.Equal(t, req.ID, req.Header.Get("X-Tenant"))
	}
}
