package admin

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Deployment is what the doctor needs to know of how the relay will be run.
type Deployment struct {
	Migrate     bool
	HasEndpoint bool
}

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Warn Level = "warn" // a hazard
	Fail Level = "fail" // delivery can't start, or has stopped
)

// Finding is the result of one check. Unless it is OK, its message has the fix.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
}

// Report is all of the doctor's findings.
type Report struct {
	OK       bool      `json:"ok"` // none is a Fail
	Findings []Finding `json:"findings"`
}

// visit is one run of the doctor.
type visit struct {
	*Admin
	deployment Deployment
	Report
	server    source.Server
	installed bool
}

func (v *visit) add(check string, level Level, format string, args ...any) {
	v.Findings = append(v.Findings, Finding{check, level, fmt.Sprintf(format, args...)})
	v.OK = v.OK && level != Fail
}

// failed records err, if there is one.
func (v *visit) failed(check string, err error) bool {
	if err != nil {
		v.add(check, Fail, "%s", err)
	}
	return err != nil
}

// Doctor checks what the relay needs, with the relay's own checks, and changes nothing.
func (a *Admin) Doctor(ctx context.Context, d Deployment) Report {
	ctx, cancel := context.WithTimeout(ctx, 2*store.Timeout)
	defer cancel()
	v := &visit{Admin: a, deployment: d, Report: Report{OK: true}}
	if v.failed("connection", a.store.Ping(ctx)) {
		return v.Report
	}
	var err error
	if v.server, err = source.Inspect(ctx, a.store.Pool()); v.failed("connection", err) {
		return v.Report
	}
	problems := v.server.Problems()
	for _, problem := range problems {
		v.failed("server", problem)
	}
	if len(problems) == 0 {
		v.add("server", OK, "PostgreSQL %d, a primary with wal_level = logical", v.server.Major)
	}
	v.checkReplication(ctx)
	v.checkSchema(ctx)
	v.checkEndpoints(ctx)
	v.checkSlot(ctx)
	v.checkRelays(ctx)
	v.checkHazards(ctx)
	v.checkTransactions(ctx)
	return v.Report
}

// checkReplication proves the right to replicate by using it, since hosted roles get it in many ways.
func (v *visit) checkReplication(ctx context.Context) {
	conn, err := v.latest().Connect(ctx)
	if v.failed("replication", err) {
		return
	}
	defer conn.Close()
	key := rand.Int64()
	if _, err := conn.TryLock(ctx, key); v.failed("replication", err) {
		return
	}
	var elsewhere bool
	if err = v.store.Pool().QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", key).Scan(&elsewhere); elsewhere {
		err = store.ErrTwoDatabases
	}
	if !v.failed("replication", err) {
		v.add("replication", OK, "the role can open a replication connection")
	}
}

// checkRelays passes on what only a running relay can find, such as a fault in
// the stream. It is a warning, since that relay may be gone or have other settings.
func (v *visit) checkRelays(ctx context.Context) {
	if !v.installed {
		return
	}
	var messages []string
	status, err := v.store.Status(ctx)
	if w := status.Waiting; w != nil && w.Since != nil {
		messages = []string{fmt.Sprintf("%s reported at %s: %s", w.Relay, w.Since.UTC().Format(time.RFC3339), w.Reason)}
	}
	v.addEach("relay", Warn, messages, err)
}
