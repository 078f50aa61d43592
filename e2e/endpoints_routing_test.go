package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestEndpointChangesNeedNoRestart(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Run()
	w.Insert("", "before")
	r := w.AddEndpoint("shop")
	w.Insert("", "after")
	r.Await("after")

	w.Must("endpoints", "pause", "shop")
	w.Insert("", "collected")
	w.Settle()
	require.Empty(t, r.Requests("collected"))
	w.Must("endpoints", "resume", "shop")
	r.Await("collected")

	imported := harness.NewReceiver(t)
	out := w.Pipe(fmt.Sprintf(`{"name": "crm", "all_tenants": true, "url": %q, "secret": %q}`, imported.URL, harness.Secret), "endpoints", "import")
	require.Zero(t, out.Status, out.Stderr)
	w.Insert("", "last")
	w.Quiesce()
	require.Equal(t, []string{"last"}, imported.Accepted())
	require.Equal(t, []string{"after", "collected", "last"}, r.Accepted())
}

func TestEventsAreRoutedByTenantTypeAndFilter(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	acme := w.AddEndpoint("acme", "--tenant", "acme")
	orders := w.AddEndpoint("acme-orders", "--tenant", "acme", "--types", "order.*", "--types", "refund")
	large := w.AddEndpoint("globex-large", "--tenant", "globex", "--filter", "payload.total > 100")
	users := w.AddEndpoint("users", "--types", "user.created")
	w.Run()
	w.Exec(`INSERT INTO outbox.events (id, tenant, type, payload) VALUES
		('acme-order', 'acme', 'order.paid', '{}'), ('acme-refund', 'acme', 'refund', '{}'), ('acme-user', 'acme', 'user.created', '{}'),
		('large', 'globex', 'order.paid', '{"total": 101}'), ('small', 'globex', 'order.paid', '{"total": 100}'),
		('broken', 'globex', 'order.paid', '{}'),
		('nobodys-user', NULL, 'user.created', '{}'), ('nobodys-order', NULL, 'order.paid', '{}'), ('blank', '', 'order.paid', '{}'),
		('upper', 'ACME', 'order.paid', '{}'), ('longer', 'acme2', 'order.paid', '{}')`)

	requireGot(w, acme, "acme-order", "acme-refund", "acme-user")
	requireGot(w, orders, "acme-order", "acme-refund")
	requireGot(w, large, "large")
	requireGot(w, users, "acme-user", "nobodys-user")
	require.Contains(t, deadReasons(w)["broken"], "total")
	require.EqualValues(t, 5, shownStatus(w).Unrouted)
	require.Regexp(t, `\nUnrouted +5\nEndpoints +4 active`, w.Must("status"))
}

func TestUnroutedEventsAreCountedOnceAcrossRestarts(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("acme", "--tenant", "acme")
	w.InsertMany("scanned", 3)
	r := w.Run()
	w.InsertMany("streamed", 4)
	w.Settle()
	r.Kill()
	w.InsertMany("later", 5)
	w.Run()
	w.Settle()
	require.EqualValues(t, 12, shownStatus(w).Unrouted)
}

func TestUpdateRoutesAndSendsByTheNewSettings(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	old := w.AddEndpoint("shop", "--types", "a", "--headers", "X-Token: first", "--retry", "0s,1h")
	w.Run()
	w.Must("endpoints", "update", "shop", "--types", "b")
	w.InsertFor("", "a", "a1")
	w.InsertFor("", "b", "b1")
	requireGot(w, old, "b1")
	require.Equal(t, "first", old.Requests()[0].Header.Get("X-Token"))

	// What it has collected goes to the new address.
	w.Must("endpoints", "pause", "shop")
	w.InsertFor("", "b", "b2")
	w.Settle()
	moved := harness.NewReceiver(t)
	w.Must("endpoints", "update", "shop", "--url", moved.URL, "--types", "", "--headers", "")
	w.Must("endpoints", "resume", "shop")
	w.InsertFor("", "a", "a2")
	requireGot(w, moved, "b2", "a2")
	requireGot(w, old, "b1")
	require.Empty(t, moved.Requests()[0].Header.Get("X-Token"))
}

// Each way leaves "before" unread when the endpoint is added, and returns what has the relay read on.
var waysToLag = map[string]func(*harness.World) (carryOn func()){
	"first start": func(w *harness.World) func() {
		w.Migrate()
		return func() { w.Run() }
	},
	"stopped": func(w *harness.World) func() {
		sendAndStop(w, "first")
		return func() { w.Run() }
	},
	"frozen": func(w *harness.World) func() {
		r := w.Run()
		r.Signal(syscall.SIGSTOP)
		return func() { r.Signal(syscall.SIGCONT) }
	},
	"healing": func(w *harness.World) func() {
		sendAndStop(w, "first")
		w.Exec(dropTheSlot)
		return func() { w.Run() }
	},
	"restored": func(w *harness.World) func() {
		sendAndStop(w, "first")
		return func() {
			waysToCopy["restored from a dump"](w)
			w.Must("claim", "--resume")
			w.Run()
		}
	},
}

func TestEndpointGetsExactlyTheEventsCommittedAfterIt(t *testing.T) {
	t.Parallel()
	for name, lag := range waysToLag {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			w.AllowStored()
			carryOn := lag(w)
			w.Insert("k", "before")
			first := w.AddEndpoint("first")
			w.Insert("k", "between")
			second := w.AddEndpoint("second")
			w.Insert("k", "after")
			carryOn()
			w.Receiver.Await("before", "between", "after")
			requireGot(w, first, "between", "after")
			requireGot(w, second, "after")
			require.Equal(t, []string{"between", "after"}, first.Accepted())

			rescan(w)
			requireGot(w, first, "between", "after")
			requireGot(w, second, "after")
		})
	}
}

func TestEndpointGetsATransactionThatWasOpenWhenItWasAdded(t *testing.T) {
	w := harness.NewAlone(t, nil)
	w.AllowStored()
	sendAndStop(w, "first")
	for _, source := range []string{"stream", "scan"} {
		w.Insert("", source+"-before")
		tx := openInsert(w, source+"-open")
		_, err := tx.Exec(t.Context(), `SAVEPOINT s; INSERT INTO outbox.events (id, type, payload) VALUES ('`+source+`-nested', 'test', '{}')`)
		require.NoError(t, err)
		r := w.AddEndpoint(source)
		require.NoError(t, tx.Commit(t.Context()))
		if source == "scan" {
			w.Until(`SELECT NOT active` + harness.Slot)
			w.Exec(dropTheSlot)
		}
		w.Must("run", "--drain")
		require.ElementsMatch(t, []string{source + "-open", source + "-nested"}, r.Accepted())
	}
}

func TestEndpointsAddedUnderLoadMissNothing(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Run()
	writer := startWriting(w, "")
	var receivers []*harness.Receiver
	var before, after []int
	for i := range 5 {
		before = append(before, writer.committed())
		receivers = append(receivers, w.AddEndpoint(fmt.Sprint("shop", i)))
		after = append(after, writer.committed())
	}
	all := writer.stop()
	w.Quiesce()
	for i, r := range receivers {
		got := r.Accepted()
		skipped := len(all) - len(got)
		// The writer's count can be one behind its commits.
		require.True(t, before[i] <= skipped && skipped <= after[i]+1, "%d is not from %d to %d", skipped, before[i], after[i]+1)
		require.Equal(t, all[skipped:], got)
	}
}
