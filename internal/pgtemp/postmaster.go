package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/child"
)

// Mode is a way to shut Postgres down.
type Mode syscall.Signal

const (
	// Fast ends the sessions, waits for the WAL senders and writes a checkpoint.
	Fast = Mode(syscall.SIGINT)
	// Immediate is a crash: the next start recovers from the WAL.
	Immediate = Mode(syscall.SIGQUIT)
)

// Stop shuts the server down and keeps its files. If ctx ends first, the
// shutdown carries on, and Stop may be called again with another mode.
func (s *Server) Stop(ctx context.Context, mode Mode) error {
	s.mu.Lock()
	process := s.process
	s.mu.Unlock()
	return stop(ctx, process, mode)
}

// Restart starts a stopped server on the same port, and returns once it
// accepts connections.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("the server is closed and its files are gone: call Start for a new one")
	}
	select {
	case <-s.process.Done():
		return s.launch(ctx)
	default:
		return errors.New("the server is still running: call Stop first")
	}
}

// Log returns what the server has logged since it last started.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logPath())
	return string(log)
}

func (s *Server) logPath() string { return filepath.Join(s.root, "postgres.log") }

func (s *Server) launch(ctx context.Context) error {
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := s.Command(context.WithoutCancel(ctx), "postgres", "-D", s.Dir(), "-p", s.port.number)
	cmd.Stdout, cmd.Stderr = log, log
	// Unlike SIGKILL, an immediate shutdown frees the shared memory.
	process, err := child.Start(cmd, syscall.Signal(Immediate))
	if err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	s.process = process

	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for !s.ready() {
		select {
		case <-tick.C:
		case <-process.Done():
			return fmt.Errorf("the Postgres server exited at start:\n%s", s.Log())
		case <-ctx.Done():
			s.abort()
			return fmt.Errorf("wait for Postgres to start: %w", ctx.Err())
		}
	}
	return nil
}

// ready reads the status line of postmaster.pid, as pg_ctl does. A connection
// would not prove that it is our server that listens on the port.
func (s *Server) ready() bool {
	const pidLine, statusLine = 0, 7
	content, _ := os.ReadFile(filepath.Join(s.Dir(), "postmaster.pid"))
	lines := strings.Split(string(content), "\n")
	if len(lines) <= statusLine || lines[pidLine] != strconv.Itoa(s.process.Pid()) {
		return false
	}
	status := strings.TrimSpace(lines[statusLine])
	return status == "ready" || status == "standby"
}

// abort ends the postmaster, whatever state it is in.
func (s *Server) abort() {
	if s.process == nil {
		return
	}
	// Postgres itself kills backends that have not left after five seconds.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if stop(ctx, s.process, Immediate) != nil {
		s.process.Kill()
	}
}

func stop(ctx context.Context, postmaster *child.Process, mode Mode) error {
	postmaster.Signal(syscall.Signal(mode))
	select {
	case <-postmaster.Done():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for Postgres to stop: %w", ctx.Err())
	}
}
