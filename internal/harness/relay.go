package harness

import (
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// Relay is a process that ends with the test. Its log is shown if the test fails.
type Relay struct {
	*relayproc.Process
	w *World
}

// Start starts `outbox-relay run`, with env added to the world's.
func (w *World) Start(env ...string) *Relay {
	w.T.Helper()
	return w.Spawn(env, "run")
}

// Run is Start, and then waits until the relay streams.
func (w *World) Run(env ...string) *Relay {
	w.T.Helper()
	r := w.Start(env...)
	require.NoError(w.T, r.WaitFor(Context(w.T), relayproc.Ready))
	return r
}

// Spawn starts any command that keeps running.
func (w *World) Spawn(env []string, args ...string) *Relay {
	w.T.Helper()
	p, err := relayproc.Start(w.Binary, slices.Concat(w.Env, env), args...)
	require.NoError(w.T, err)
	w.T.Cleanup(func() {
		p.Kill()
		if w.T.Failed() {
			w.T.Logf("log of process %d:\n%.20000s", p.Pid(), p.Log())
		}
	})
	return &Relay{p, w}
}

// AwaitLog waits until text is among the latest lines of the log.
func (r *Relay) AwaitLog(text string) {
	r.w.T.Helper()
	r.AwaitLogs(text, 1)
}

// AwaitLogs waits until it is there n times.
func (r *Relay) AwaitLogs(text string, n int) {
	r.w.T.Helper()
	Eventually(r.w.T, "the log to say "+text, func() bool { return strings.Count(r.Log(), text) >= n })
}

// Stop sends SIGTERM, and requires exit status 0.
func (r *Relay) Stop() {
	r.w.T.Helper()
	require.NoError(r.w.T, r.Process.Stop(Context(r.w.T)))
}

// Output is what a finished command printed, and its exit status.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Command runs a command to its end, outside the checkout, with env added to the world's.
func (w *World) Command(env []string, args ...string) Output {
	w.T.Helper()
	return w.command(env, nil, args)
}

// Pipe is Command with text on its standard input.
func (w *World) Pipe(input string, args ...string) Output {
	w.T.Helper()
	return w.command(nil, strings.NewReader(input), args)
}

func (w *World) command(env []string, stdin io.Reader, args []string) Output {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(Context(w.T), w.Binary, args...)
	cmd.Env, cmd.Dir = relayproc.Env(slices.Concat(w.Env, env)), w.T.TempDir()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	require.NotNil(w.T, cmd.ProcessState, err)
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a command that has to succeed, and returns its standard output.
func (w *World) Must(args ...string) string {
	w.T.Helper()
	out := w.Command(nil, args...)
	require.Zero(w.T, out.Status, "%s:\n%s%s", args, out.Stdout, out.Stderr)
	return out.Stdout
}

// Migrate creates the schema and the publication.
func (w *World) Migrate() {
	w.T.Helper()
	w.Must("migrate")
}
