package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func (s *Server) initdb(ctx context.Context) error {
	passwordFile := filepath.Join(s.root, "password")
	if err := s.writePrivate(passwordFile, []byte(s.password)); err != nil {
		return err
	}
	// Let initdb finish even if ctx ends. It takes a second, and killing it
	// would leave its own children writing to a directory we want to remove.
	err := s.run(context.WithoutCancel(ctx), "initdb", "--pgdata", s.Dir(), "--no-sync",
		"--encoding=UTF8", "--locale=C", "--username", superuser,
		"--auth=scram-sha-256", "--pwfile", passwordFile)
	if err != nil {
		return err
	}
	return s.configure(map[string]string{
		"listen_addresses": host,
		// A socket's path is limited to about 100 bytes, and TMPDIR is not.
		"unix_socket_directories": "",
		"wal_level":               "logical",
		// Parallel tests share a server.
		"max_connections":       "300",
		"max_replication_slots": "100",
		"max_wal_senders":       "100",
	})
}

// WriteFile puts a file in the data directory, for the server alone to read.
func (s *Server) WriteFile(name string, content []byte) error {
	return s.writePrivate(filepath.Join(s.Dir(), name), content)
}

func (s *Server) writePrivate(path string, content []byte) error {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return s.owner.take(path)
}

// configure appends to postgresql.conf, where the last value of a name wins.
func (s *Server) configure(settings map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`)
	var lines []byte
	for name, value := range settings {
		lines = fmt.Appendf(lines, "%s = '%s'\n", name, escape.Replace(value))
	}
	file, err := os.OpenFile(filepath.Join(s.Dir(), "postgresql.conf"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}
