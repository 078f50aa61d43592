package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

type logLine struct {
	Msg, Reason, Error, Fix string
	Times                   int
	Address                 string
}

// logged returns the lines with this message, and how many occurrences they stand for.
func logged(t *testing.T, r *harness.Relay, message string) (lines []logLine, times int) {
	for text := range strings.Lines(r.Log()) {
		var line logLine
		require.NoError(t, json.Unmarshal([]byte(text), &line), text)
		if line.Msg == message {
			lines, times = append(lines, line), times+max(line.Times, 1)
		}
	}
	return lines, times
}

func TestLogSumsUpAMassFailureAndSaysNothingOfSuccess(t *testing.T) {
	const endpoints = 1000
	w := harness.New(t)
	w.AllowStored()
	failing := harness.Serve(t, func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusInternalServerError) })
	var all strings.Builder
	for i := range endpoints {
		fmt.Fprintf(&all, `{"name": "e%d", "tenant": "t", "url": %q, "retry": "1ms"}`+"\n", i, failing)
	}
	importLines(w, all.String())
	relay := w.Run("OUTBOX_MAX_IN_FLIGHT=32")
	w.InsertMany("fine", 50)
	w.Quiesce()
	require.NotContains(t, relay.Log(), "fine")

	w.InsertFor("t", "test", "doomed")
	w.Until(`SELECT dead = $1 FROM outbox.status`, endpoints)
	relay.Stop()
	for _, message := range []string{"delivery failed; it will be retried", "delivery is dead"} {
		lines, times := logged(t, relay, message)
		require.Equal(t, endpoints, times, message)
		require.LessOrEqual(t, len(lines), 3*7, message) // seven a minute, on however slow a machine
		require.Contains(t, lines[0].Error, "500")
	}
	dead, _ := logged(t, relay, "delivery is dead")
	require.Contains(t, dead[0].Fix, "outbox-relay replay --dead --endpoint e")
}

func TestLogOfAPostgresOutageAndATakeover(t *testing.T) {
	w := harness.New(t)
	direct := superuserOf(w).env()
	p := w.Proxy()
	leader := w.Run()
	standby := w.Start(direct...)
	standby.AwaitLog("standing by")

	address, tries := refuseLogins(t)
	p.Point(address)
	p.Cut()
	standby.AwaitLog(`"streaming"`)
	harness.Eventually(t, "many tries", func() bool { return tries.Load() >= 10 })
	p.Point(w.Server.Addr())
	leader.AwaitLog("standing by")
	leader.Stop()

	waits, _ := logged(t, leader, "waiting")
	require.LessOrEqual(t, len(waits), 5)
	require.Contains(t, waits[len(waits)-1].Reason, "check that Postgres is up")
	require.Regexp(t, `(?s)"standing by","waited".*"stopping".*"stopped"`, leader.Log())
	require.Regexp(t, `(?s)"standing by".*"taking over from another relay","clean":false.*"streaming"`, standby.Log())
}

// refuseLogins is a server whose error differs each time.
func refuseLogins(t *testing.T) (address string, tries *atomic.Int64) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	tries = new(atomic.Int64)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			backend := pgproto3.NewBackend(conn, conn)
			_, _ = backend.ReceiveStartupMessage()
			backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "57P03", Message: fmt.Sprint("no server for client ", tries.Add(1))})
			_ = backend.Flush()
			_ = conn.Close()
		}
	}()
	return l.Addr().String(), tries
}
