//go:build examples

package examples

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// receiver is an example at work, and the default endpoint of its world.
type receiver struct {
	*harness.World
	port      string
	commands  [][]string
	processes []*relayproc.Process
}

// commands gives the processes of an example.
func commands(t *testing.T, name, port string) [][]string {
	worker := []string{python, "python/inbox.py"}
	switch name {
	case "express":
		return [][]string{{"node", "express/server.js"}}
	case "fastapi":
		return [][]string{worker, {python, "-m", "uvicorn", "--app-dir", "python", "--port", port, "fastapi_app:app"}}
	case "flask", "django":
		return [][]string{worker, {python, "-m", "gunicorn", "--chdir", "python", "--bind", "127.0.0.1:" + port, "--threads", "4", name + "_app:app"}}
	}
	binary := filepath.Join(t.TempDir(), "receiver")
	run(t, ".", nil, "go", "build", "-buildvcs=false", "-o", binary, "./go")
	return [][]string{{binary}}
}

// eachReceiver runs a test on each example, which it has started.
func eachReceiver(t *testing.T, test func(*testing.T, *receiver)) {
	for _, name := range []string{"express", "fastapi", "flask", "django", "go"} {
		t.Run(name, func(t *testing.T) {
			r := &receiver{World: harness.New(t), port: freePort()}
			r.commands = commands(t, name, r.port)
			r.Exec(read(t, "inbox.sql"))
			r.Set("OUTBOX_ENDPOINT_URL="+r.url(), "OUTBOX_ENDPOINT_RETRY=100ms,200ms,500ms,1s,1s,2s,5s,10s,30s")
			r.start()
			test(t, r)
		})
	}
}

var lastPort atomic.Int32

// freePort counts up from below the ephemeral ports, so that no outgoing
// connection takes a receiver's port while it restarts.
func freePort() string {
	for {
		port := strconv.Itoa(31000 + int(lastPort.Add(1)))
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			_ = l.Close()
			return port
		}
	}
}

func (r *receiver) url() string { return "http://127.0.0.1:" + r.port + "/webhooks" }

func (r *receiver) start() {
	env := []string{"DATABASE_URL=" + r.Server.URL(r.Database), "WEBHOOK_SECRET=" + harness.Secret + "\n", "PORT=" + r.port}
	r.processes = nil
	for _, command := range r.commands {
		p, err := relayproc.Start(command[0], env, command[1:]...)
		require.NoError(r.T, err)
		r.T.Cleanup(func() {
			kill(p)
			if r.T.Failed() {
				r.T.Logf("log of %s:\n%.5000s", command, p.Log())
			}
		})
		r.processes = append(r.processes, p)
	}
	harness.Eventually(r.T, "the receiver to listen", func() bool {
		for _, p := range r.processes {
			select {
			case <-p.Done():
				r.T.Fatal("examples/README.md lists what these tests need: ", p.Exited())
			default:
			}
		}
		conn, err := net.Dial("tcp", "127.0.0.1:"+r.port)
		return err == nil && conn.Close() == nil
	})
}

// kill ends a process and its children at once, since Gunicorn serves from a child.
func kill(p *relayproc.Process) {
	select {
	case <-p.Done():
	default:
		_ = syscall.Kill(-p.Pid(), syscall.SIGKILL)
		<-p.Done()
	}
}

func (r *receiver) crashAndRestart() {
	for _, p := range r.processes {
		kill(p)
	}
	r.start()
}

// post sends a request that the relay would not, and returns the status.
func (r *receiver) post(header http.Header, body []byte) int {
	req, err := http.NewRequest(http.MethodPost, r.url(), bytes.NewReader(body))
	require.NoError(r.T, err)
	req.Header = header
	conn, err := net.Dial("tcp", req.Host)
	require.NoError(r.T, err)
	defer conn.Close()
	require.NoError(r.T, conn.SetDeadline(time.Now().Add(harness.Patience)))
	// A receiver may answer and hang up before it has read the body, and an
	// http.Client would then report the failed write instead of the answer.
	go func() { _ = req.Write(conn) }()
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	require.NoError(r.T, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func (r *receiver) sign(id string, at time.Time, body []byte) http.Header {
	webhook, err := standardwebhooks.NewWebhook(harness.Secret)
	require.NoError(r.T, err)
	signature, err := webhook.Sign(id, at, body)
	require.NoError(r.T, err)
	return http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {id},
		"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature},
	}
}

// resend makes the relay send id once more, and waits for the receiver's 204.
func (r *receiver) resend(id string) {
	r.Exec(`DELETE FROM outbox.events WHERE id = $1`, id)
	r.Exec(`DELETE FROM outbox.attempts WHERE event_id = $1`, id)
	r.Insert("", id)
	r.awaitAnswer(id, http.StatusNoContent)
}

func (r *receiver) awaitAnswer(id string, status int) {
	r.T.Helper()
	r.Until(`EXISTS (SELECT FROM outbox.attempts WHERE event_id = $1 AND status_code = $2)`, id, status)
}

// requireHandled waits until no work is due, and requires that these ids alone were handled, once each.
func (r *receiver) requireHandled(ids ...string) {
	r.T.Helper()
	r.Until(`NOT EXISTS (SELECT FROM webhook_inbox WHERE done_at IS NULL AND run_at <= now())`)
	require.ElementsMatch(r.T, ids, harness.Values[string](r.World, `SELECT id FROM handled_events WHERE type = 'test'`))
}
