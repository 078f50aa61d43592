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
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if err := s.owner.take(passwordFile); err != nil {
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
