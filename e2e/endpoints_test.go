package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// requireGot checks that these events, and no others, have arrived at r once each.
func requireGot(w *harness.World, r *harness.Receiver, ids ...string) {
	w.T.Helper()
	r.Await(ids...)
	w.Quiesce()
	var arrived []string
	for _, req := range r.Requests() {
		arrived = append(arrived, req.ID)
	}
	require.ElementsMatch(w.T, ids, arrived)
}

// endpointsJSON runs one of the endpoints commands, and decodes what it prints.
func endpointsJSON[T any](w *harness.World, args ...string) (result T) {
	w.T.Helper()
	require.NoError(w.T, json.Unmarshal([]byte(w.Must(append([]string{"endpoints", args[0], "--json"}, args[1:]...)...)), &result))
	return result
}

func shownEndpoint(w *harness.World, name string) admin.EndpointDetail {
	w.T.Helper()
	return endpointsJSON[admin.EndpointDetail](w, "show", name)
}

// requireRefusal checks that one of the endpoints commands ends with this status and says this.
func requireRefusal(w *harness.World, status int, message string, args ...string) {
	w.T.Helper()
	out := w.Command(nil, append([]string{"endpoints"}, args...)...)
	require.Contains(w.T, out.Stderr, message, args)
	require.Equal(w.T, status, out.Status, args)
}

// steadyWriter commits one event after another, all with the same key.
type steadyWriter struct {
	count atomic.Int64
	// stop waits for a few more, and returns the ids of all.
	stop func() []string
}

func (s *steadyWriter) committed() int { return int(s.count.Load()) }

func startWriting(w *harness.World, tenant string) *steadyWriter {
	s := &steadyWriter{}
	var last atomic.Int64
	var ids []string
	var done sync.WaitGroup
	done.Go(func() {
		for last.Load() == 0 || s.count.Load() < last.Load() {
			id := fmt.Sprint("e", len(ids))
			// The pause keeps the backlog small.
			_, err := w.DB.Exec(w.T.Context(), `INSERT INTO outbox.events (id, type, key, tenant, payload) SELECT $1, 'test', 'k', $2, '{}' FROM pg_sleep(0.003)`, id, tenant)
			if w.T.Context().Err() != nil || !assert.NoError(w.T, err) {
				return
			}
			ids = append(ids, id)
			s.count.Add(1)
		}
	})
	w.T.Cleanup(done.Wait)
	s.stop = func() []string {
		last.Store(s.count.Load() + 5)
		done.Wait()
		return ids
	}
	return s
}

// nowhere is a URL for endpoints that no request is made to.
const nowhere = "https://receiver.test/hooks"

func TestAddRefusesWhatIsWrongAndStoresNothing(t *testing.T) {
	w := harness.New(t)
	add := func(flags ...string) []string { return append([]string{"add", "shop", "--url", nowhere}, flags...) }
	requireRefusal(w, 2, "keygen --encryption-key", add("--all-tenants")...)
	w.OnlyStored()
	for message, args := range map[string][]string{
		"tenant: is required":      add(),
		"or give all-tenants":      add("--tenant", ""),
		"keep one of them":         add("--tenant", "a", "--all-tenants"),
		"give all-tenants instead": add("--tenant", "*"),
		"ends with a space":        add("--tenant", "a "),
		"one line of text":         add("--tenant", "a\r"),
		"url: is given twice":      add("--all-tenants", "--url", nowhere),
		"secret: is not UTF-8":     add("--all-tenants", "--dialect", "github", "--secret", "caf\xe9-0123456789abcdef"),
		"secret-file: can't read":  add("--all-tenants", "--secret-file", "absent"),
		"is empty":                 add("--all-tenants", "--secret", "-"),
		"\ntimeout: ":              add("--all-tenants", "--dialect", "x", "--timeout", "5"),
		"url: is required":         {"add", "shop", "--all-tenants"},
		"variables define":         {"add", "default", "--all-tenants", "--url", nowhere},
		"name: is not usable":      {"add", "a/b", "--all-tenants", "--url", nowhere},
	} {
		requireRefusal(w, 2, message, args...)
	}
	require.Contains(t, w.Command([]string{"OUTBOX_MIGRATE=false"}, append([]string{"endpoints"}, add("--all-tenants")...)...).Stderr, "outbox-relay migrate")
	require.True(t, harness.Value[bool](w, `SELECT to_regnamespace('outbox') IS NULL`))

	w.AddEndpoint("shop")
	requireRefusal(w, 1, "already an endpoint shop", add("--tenant", "a")...)
	for _, command := range []string{"show", "pause", "resume", "rotate", "test", "remove"} {
		requireRefusal(w, 1, `no endpoint "shoq"`, command, "shoq")
	}
}

func TestSecretsComeFromFilesAndStandardInput(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	file := filepath.Join(t.TempDir(), "headers")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFFX-One: 1\r\nX-Two: 2\r\n"), 0o600))
	out := w.Pipe(harness.Secret+"\r\n", "endpoints", "add", "shop", "--all-tenants", "--url", w.Receiver.URL,
		"--secret-file", "-", "--headers-file", file, "--headers", "X-Three: 3")
	require.Equal(t, "Added endpoint shop.\n", out.Stdout, out.Stderr)

	trial := endpointsJSON[admin.Trial](w, "test", "shop")
	header := w.Receiver.Requests(trial.EventID)[0].Header
	require.Equal(t, "123", header.Get("X-One")+header.Get("X-Two")+header.Get("X-Three"))
	require.Contains(t, w.Pipe("x", "endpoints", "update", "shop", "--secret", "-", "--headers", "-").Stderr, "only one setting")
}

func TestUpdateChangesOnlyWhatIsGiven(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("shop", "--tenant", "acme", "--types", "a,b", "--timeout", "3s", "--rate", "5/s", "--headers", "X-Token: 1", "--paused")
	want := shownEndpoint(w, "shop")
	require.Equal(t, admin.Updated, endpointsJSON[admin.Saved](w, "update", "shop", "--timeout", "1m", "--rate", "").Result)
	want.Settings["timeout"], want.Settings["rate"] = "1m", "none"
	require.Equal(t, admin.Unchanged, endpointsJSON[admin.Saved](w, "update", "shop", "--timeout", "1m").Result)
	requireRefusal(w, 2, "tenant: can't be changed", "update", "shop", "--tenant", "globex")
	requireRefusal(w, 2, "tenant: can't be changed", "update", "shop", "--all-tenants")
	requireRefusal(w, 2, "secret: is required", "update", "shop", "--secret", "", "--types", "c")
	requireRefusal(w, 2, "none is given", "update", "shop")
	require.Equal(t, want, shownEndpoint(w, "shop"))

	var updates sync.WaitGroup
	for name, value := range map[string]string{"timeout": "7s", "concurrency": "7", "types": "seven", "retry": "7s", "ordering": "none"} {
		want.Settings[name] = value
		updates.Go(func() { assert.Zero(t, w.Command(nil, "endpoints", "update", "shop", "--"+name, value).Status) })
	}
	updates.Wait()
	require.Equal(t, want, shownEndpoint(w, "shop"))
}

func TestListPagesAndFiltersWithoutTheKey(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("a", "--tenant", "acme")
	w.AddEndpoint("b", "--tenant", "globex")
	w.AddEndpoint("c", "--tenant", "acme")
	w.AddEndpoint("d")
	w.Set("OUTBOX_ENCRYPTION_KEY=")
	w.Must("endpoints", "pause", "c", "--reason", "ticket 12")
	list := func(flags ...string) (names string) {
		page := endpointsJSON[admin.EndpointPage](w, append([]string{"list"}, flags...)...)
		for _, e := range page.Endpoints {
			names += e.Name
		}
		if page.Next != nil {
			names += ", after " + *page.Next
		}
		return names
	}
	require.Equal(t, "abcd", list())
	require.Equal(t, "ab, after b", list("--limit", "2"))
	require.Equal(t, "cd", list("--limit", "2", "--after", "b"))
	require.Equal(t, "ac", list("--tenant", "acme"))
	require.Equal(t, "c", list("--tenant", "acme", "--state", "Paused"))
	require.Contains(t, w.Must("endpoints", "list", "--json", "--problems"), `"endpoints": []`)
	require.Regexp(t, `\nd +\(all\) +active +http://127`, w.Must("endpoints", "list"))
	require.Regexp(t, `\nReason +ticket 12\n`, w.Must("endpoints", "show", "c"))
	requireRefusal(w, 2, "tenant", "list", "--tenant", "")
	requireRefusal(w, 2, "state: ", "list", "--state", "dead")
}

func TestTestShowsTheAnswerAndRecordsNothing(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("shop", "--types", "other", "--paused")
	trial := endpointsJSON[admin.Trial](w, "test", "shop", "--type", "order.paid", "--payload", `{"total": 1}`)
	require.True(t, trial.OK)
	require.Regexp(t, `"order.paid".*\{"total": 1\}`, string(r.Requests(trial.EventID)[0].Body))

	// The guard refuses loopback, where it is not allowed.
	w.Set("OUTBOX_ALLOW_NETWORKS=")
	requireRefusal(w, 1, "OUTBOX_ALLOW_NETWORKS", "test", "shop")
	require.Len(t, r.Requests(), 1)
	url := harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "gone\x1b[2J", http.StatusGone) })
	requireRefusal(w, 0, "warning: endpoint shop: ", "update", "shop", "--url", url)

	w.OnlyStored()
	out := w.Command(nil, "endpoints", "test", "shop")
	require.Equal(t, 1, out.Status)
	require.Regexp(t, `status 410.*\ngone`, out.Stdout)
	require.NotContains(t, out.Stdout, "\x1b")
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts`))
	require.EqualValues(t, "paused", shownEndpoint(w, "shop").State)
	requireRefusal(w, 2, "payload: ", "test", "shop", "--payload", "1")
}

func TestDefaultEndpointCanBeRunButNotChanged(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	tested := endpointsJSON[admin.Trial](w, "test", "default").EventID
	r := w.Run()
	require.Equal(t, w.Receiver.URL, shownEndpoint(w, "default").Settings["url"])
	requireRefusal(w, 1, "variables alone", "update", "default", "--types", "a")
	requireRefusal(w, 1, "variables alone", "rotate", "default")
	requireRefusal(w, 1, "the leader runs with", "remove", "default")

	w.Must("endpoints", "pause", "default")
	r.Stop()
	r = w.Run()
	w.Insert("", "collected")
	w.Settle()
	require.EqualValues(t, 1, shownEndpoint(w, "default").Pending)
	w.Must("endpoints", "resume", "default")
	requireEachOnce(w, tested, "collected")
	r.Stop()

	w.OnlyStored()
	shop := w.AddEndpoint("shop")
	w.Run()
	w.Insert("", "orphaned")
	w.Settle()
	require.Contains(t, consult(w).one(t, "warn endpoint"), "endpoints remove default")
	requireRefusal(w, 1, "resumes by itself", "resume", "default")
	requireRefusal(w, 2, "OUTBOX_ENDPOINT_URL", "test", "default")
	require.EqualValues(t, 1, endpointsJSON[admin.Removed](w, "remove", "default").Deliveries)
	w.Insert("", "later")
	requireGot(w, shop, "orphaned", "later")
	require.Contains(t, consult(w).one(t, "ok endpoint"), "stored endpoints: 1")
}

func TestEndpointCommandsWorkWithTheRelaysGrantsAlone(t *testing.T) {
	w := harness.New(t)
	relay := newLogin(w, "Relay", "REPLICATION")
	w.Exec(`REVOKE TEMP ON DATABASE ` + w.Database + ` FROM PUBLIC`)
	installFor(w, "--grant-relay", relay.name)
	w.OnlyStored()
	w.Set(relay.env()...)
	r := w.AddEndpoint("shop")
	r.AnswerStatus(http.StatusGone)
	w.Run()
	w.Insert("k", "refused")
	awaitDisabled(w, "shop")
	w.Insert("k", "missed")
	w.Settle()
	r.AnswerStatus(http.StatusOK)
	w.Must("endpoints", "resume", "shop")
	r.Await("refused", "missed")
	for _, args := range [][]string{{"update", "--types", "test"}, {"rotate"}, {"test"}, {"pause"}, {"show"}, {"remove"}} {
		w.Must(append([]string{"endpoints", args[0], "shop"}, args[1:]...)...)
	}
	require.Equal(t, "No endpoints.\n", w.Must("endpoints", "list"))
}
