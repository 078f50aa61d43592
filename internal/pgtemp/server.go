// Package pgtemp runs a real, throwaway Postgres as a child process, for the
// demo, the tests and the benchmark.
package pgtemp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/outbox-relay/outbox-relay/internal/child"
)

const (
	host      = "127.0.0.1"
	superuser = "postgres"
)

// Options adjust a new server.
type Options struct {
	// Settings go in postgresql.conf, so ALTER SYSTEM can override them.
	Settings map[string]string
}

// Server is one cluster. Its methods are safe for concurrent use.
type Server struct {
	root     string // holds the data directory and the log
	bin      binaries
	owner    owner
	password string
	major    int
	port     port

	mu      sync.Mutex
	process *child.Process // the latest postmaster, which may have exited
	closed  bool
}

// Start creates a cluster that is ready for logical replication, and returns
// once it accepts connections. ctx bounds the start alone: call Close to end it.
func Start(ctx context.Context, opts Options) (*Server, error) {
	// The password keeps out other local users, who can reach the port too.
	return create(ctx, rand.Text(), opts, func(s *Server) error { return s.initdb(ctx) })
}

// create starts a server on the data directory that fill makes.
func create(ctx context.Context, password string, opts Options, fill func(*Server) error) (_ *Server, err error) {
	s := &Server{password: password, owner: chooseOwner()}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if s.root, err = s.owner.makeTempDir(); err != nil {
		return nil, fmt.Errorf("make a directory for Postgres: %w; set TMPDIR to one that is writable", err)
	}
	if s.bin, err = findBinaries(ctx, s.owner, s.root); err != nil {
		return nil, err
	}
	if err = fill(s); err != nil {
		return nil, err
	}
	if err = s.configure(opts.Settings); err != nil {
		return nil, err
	}
	version, err := os.ReadFile(filepath.Join(s.Dir(), "PG_VERSION"))
	if err != nil {
		return nil, err
	}
	if s.major, err = strconv.Atoi(strings.TrimSpace(string(version))); err != nil {
		return nil, fmt.Errorf("%s holds Postgres %q: put a newer pg_config first on PATH", s.bin.dir, version)
	}
	if err = s.launchOnFreePort(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// URL returns the superuser's connection string for a database. The database
// "postgres" exists from the start.
func (s *Server) URL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.password),
		Host:     s.Addr(),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Addr returns host:port.
func (s *Server) Addr() string { return net.JoinHostPort(host, s.port.number) }

// Dir returns the data directory.
func (s *Server) Dir() string { return filepath.Join(s.root, "data") }

// Major returns the major version, such as 18.
func (s *Server) Major() int { return s.major }

// Close stops the server and removes its files. A second call does nothing.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.abort()
	s.port.release()
	return errors.Join(os.RemoveAll(s.root), s.bin.close())
}
