// Package harness gives each test a real database, the real binary and a
// receiver that verifies with the Standard Webhooks project's library.
package harness

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// Patience bounds every wait. It is no measure of speed: tests share a busy machine.
const Patience = 90 * time.Second

var (
	binary string
	common *pgtemp.Server
)

// Main builds the binary, starts the server that most tests use, and runs them. Call it from TestMain.
func Main(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	pgtemp.UnsetEnv()
	dir, err := os.MkdirTemp("", "outbox-relay-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary, err = relayproc.Build(context.Background(), dir); err != nil {
		return err
	}
	if common, err = startServer(context.Background(), nil); err != nil {
		return err
	}
	defer common.Close()
	m.Run()
	return nil
}

// Binary is the path of the relay's binary.
func Binary() string { return binary }

// Context ends after Patience, or with the test.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits for a state that gives no signal, such as one of Postgres.
func Eventually(t testing.TB, what string, reached func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !reached(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
