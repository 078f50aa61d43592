package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
)

// DB runs queries: a pool or a transaction.
type DB interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Server is the state of Postgres at one moment.
type Server struct {
	Major, Minor int
	WALLevel     string
	Encoding     string
	InRecovery   bool
	SyncStandbys string // synchronous_standby_names
	DatabaseOID  int64

	// Every transaction below OldestXID has ended, and did so before WAL.
	// None at or above NextXID had. WAL is zero on a standby.
	OldestXID, NextXID int64
	WAL                pglogrepl.LSN
	Flushed            pglogrepl.LSN // how far a stream can read

	pid int32 // of the backend that answered
}

// Inspect reads the server's state.
func Inspect(ctx context.Context, db DB) (s Server, err error) {
	// The statement's snapshot is taken before it reads the WAL position.
	err = db.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('server_version_num')::int % 10000,
			current_setting('wal_level'),
			current_setting('server_encoding'), pg_is_in_recovery(), current_setting('synchronous_standby_names'),
			(SELECT oid::bigint FROM pg_database WHERE datname = current_database()),
			txid_snapshot_xmin(txid_current_snapshot()), txid_snapshot_xmax(txid_current_snapshot()),
			CASE WHEN pg_is_in_recovery() THEN '0/0' ELSE pg_current_wal_insert_lsn()::text END,
			CASE WHEN pg_is_in_recovery() THEN '0/0' ELSE pg_current_wal_flush_lsn()::text END, pg_backend_pid()`).
		Scan(&s.Major, &s.Minor, &s.WALLevel, &s.Encoding, &s.InRecovery, &s.SyncStandbys, &s.DatabaseOID,
			&s.OldestXID, &s.NextXID, &s.WAL, &s.Flushed, &s.pid)
	if err != nil {
		return s, fmt.Errorf("read the server's settings: %w", err)
	}
	return s, nil
}

var errStandby = errors.New("the server is a standby: point the relay at the primary " +
	"(in a URL with several hosts, add target_session_attrs=primary), or promote this server")

// Problems lists what keeps the relay from streaming, each with its fix.
func (s Server) Problems() (problems []error) {
	if s.Major < 14 {
		problems = append(problems, fmt.Errorf("this is PostgreSQL %d but the relay needs 14 or later: upgrade the server", s.Major))
	}
	if s.InRecovery {
		problems = append(problems, errStandby)
	}
	if s.WALLevel != "logical" {
		problems = append(problems, fmt.Errorf("wal_level is %q but the relay needs \"logical\": "+
			"run ALTER SYSTEM SET wal_level = logical, then restart Postgres "+
			"(RDS and Aurora: rds.logical_replication = 1; Cloud SQL: cloudsql.logical_decoding = on; "+
			"Azure: the wal_level server parameter; Neon: enable logical replication in the project's settings)", s.WALLevel))
	}
	if s.Encoding == "SQL_ASCII" {
		problems = append(problems, errors.New("the database's encoding is SQL_ASCII, where one stray byte would stop the stream for good: "+
			"use a database made with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0"))
	}
	if namesRelay(s.SyncStandbys) {
		problems = append(problems, fmt.Errorf("synchronous_standby_names is %q, which would make the relay a synchronous standby "+
			"that commits wait for: name the real standbys, as in ALTER SYSTEM SET synchronous_standby_names = 'ANY 1 (standby1, standby2)', "+
			"then SELECT pg_reload_conf()", s.SyncStandbys))
	}
	return problems
}

// MissesPublicationChanges reports whether the server predates a fix of May 2025. Without it, a
// transaction that is open while a table joins a publication can hide all of the table's later rows from a slot.
func (s Server) MissesPublicationChanges() bool {
	fixedIn := map[int]int{14: 18, 15: 13, 16: 9, 17: 5}
	return s.Minor < fixedIn[s.Major]
}

// namesRelay reports whether a synchronous_standby_names value matches the
// replication connection. Postgres ignores case there, even inside quotes.
func namesRelay(setting string) bool {
	for i, part := range strings.Split(strings.ReplaceAll(setting, `""`, "_"), `"`) {
		quoted := i%2 == 1
		// The relay's name has a hyphen, so it can only appear in quotes.
		if quoted && (part == "*" || strings.EqualFold(part, Application)) || !quoted && strings.Contains(part, "*") {
			return true
		}
	}
	return false
}

func quote(name ...string) string { return pgx.Identifier(name).Sanitize() }
