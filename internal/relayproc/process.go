// Package relayproc runs the outbox-relay binary as a child process and
// follows its log, for the demo, the tests and the benchmark.
package relayproc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/outbox-relay/outbox-relay/internal/child"
)

// Ready is the message that the relay logs once it reads the WAL.
const Ready = "streaming"

// Process is a running or finished command. Stop or Kill ends it.
type Process struct {
	*child.Process
	name string
	log  *log
}

// Env is an environment whose settings are env, a list of NAME=value, and
// nothing else: the caller's own OUTBOX_* and PG* variables could point the
// relay at a real database.
func Env(env []string) []string {
	// A free port on loopback, so that any number can run at once.
	defaults := []string{"OUTBOX_HTTP_ADDR=127.0.0.1:0", "OUTBOX_LOG_FORMAT=json"}
	return slices.Concat(child.EnvWithout("OUTBOX_", "PG", "OTEL_"), defaults, env)
}

// Start runs binary with args, in Env(env).
func Start(binary string, env []string, args ...string) (*Process, error) {
	p := &Process{name: filepath.Base(binary), log: newLog()}
	cmd := exec.Command(binary, args...) //nolint:noctx // Stop and Kill end it.
	cmd.Env = Env(env)
	cmd.Stdout, cmd.Stderr = p.log, p.log
	var err error
	if p.Process, err = child.Start(cmd, syscall.SIGKILL); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	return p, nil
}

// WaitFor returns once the process has logged msg, now or earlier.
func (p *Process) WaitFor(ctx context.Context, msg string) error {
	seen := p.log.seen(msg)
	select {
	case <-seen:
	case <-p.Done():
	case <-ctx.Done():
	}
	select {
	case <-seen:
		return nil
	case <-p.Done():
		return p.Exited()
	default:
		return p.failure(fmt.Errorf("did not log %q: %w", msg, ctx.Err()))
	}
}

// Address waits for msg, and returns the address that was logged with it. Call it before the log has grown long.
func (p *Process) Address(ctx context.Context, msg string) (string, error) {
	if err := p.WaitFor(ctx, msg); err != nil {
		return "", err
	}
	for line := range strings.Lines(p.Log()) {
		var entry struct{ Msg, Address string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == msg {
			return entry.Address, nil
		}
	}
	return "", p.failure(fmt.Errorf("no longer has %q among its latest lines", msg))
}

// Wait returns nil once the process exits with status 0. An error quotes its log.
func (p *Process) Wait(ctx context.Context) error {
	if err := p.Process.Wait(ctx); err != nil {
		return p.failure(fmt.Errorf("did not exit cleanly: %w", err))
	}
	return nil
}

// Stop asks for a clean stop and waits for it. If ctx ends first, it kills.
func (p *Process) Stop(ctx context.Context) error {
	defer p.Kill()
	p.Signal(syscall.SIGTERM)
	return p.Wait(ctx)
}

// Exited is the error for a process that should still be running, but is Done.
func (p *Process) Exited() error {
	if err := p.Wait(context.Background()); err != nil {
		return err
	}
	return p.failure(errors.New("exited early"))
}

// Log returns the latest lines of output.
func (p *Process) Log() string { return p.log.String() }

func (p *Process) failure(err error) error {
	return fmt.Errorf("%s %w; its log ends:\n%s", p.name, err, p.log)
}
