package admin

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/outbox-relay/outbox-relay/relay/setup"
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
	v.checkEndpoint(ctx)
	v.checkSlot(ctx)
	v.checkHazards(ctx)
	return v.Report
}

// checkReplication proves the right to replicate by using it, since hosted roles get it in many ways.
func (v *visit) checkReplication(ctx context.Context) {
	conn, err := v.target.Connect(ctx)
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

func (v *visit) checkSchema(ctx context.Context) {
	version, err := v.store.Version(ctx)
	if v.failed("schema", err) {
		return
	}
	if version < store.LatestVersion() {
		v.checkInstall(ctx)
		return
	}
	if v.failed("schema", v.store.CheckGrants(ctx)) {
		return
	}
	cp, err := v.store.Checkpoint(ctx)
	if v.failed("schema", err) {
		return
	}
	v.installed = true
	v.add("schema", OK, "%s is at version %d", v.target.Schema, version)
	v.failed("copy", cp.CopyError(v.target.Environment))

	outbox, err := v.target.Outbox(ctx, v.store, cp)
	if v.failed("table", err) {
		return
	}
	v.checkTables(ctx, cp, outbox)
	v.checkPublication(ctx, outbox)
}

// checkInstall asks whether run could make the schema that is missing.
func (v *visit) checkInstall(ctx context.Context) {
	if !v.deployment.Migrate {
		v.failed("schema", v.store.RequireLatest(ctx))
		return
	}
	v.add("schema", OK, "`outbox-relay run` will create or update %s", v.target.Schema)
	outbox, err := source.DescribeAdopted(ctx, v.store.Pool(), v.target.Schema, v.target.Adoption)
	if v.failed("table", err) {
		return
	}
	v.checkTables(ctx, store.Checkpoint{}, outbox)
	missing, err := source.MissingRights(ctx, v.store.Pool(), outbox)
	if missing != "" {
		err = fmt.Errorf("the role can't create the schema and its publication: have an administrator apply what "+
			"`outbox-relay schema --grant-relay ROLE` prints, or run: %s", missing)
	}
	v.failed("rights", err)
}

func (v *visit) checkTables(ctx context.Context, cp store.Checkpoint, o source.Outbox) {
	if v.failed("table", v.target.CheckStart(ctx, v.store, cp, o)) {
		return
	}
	for _, t := range o.Tables {
		if t.Adopted {
			v.add("table", OK, "%s is read as %s", t.Name, t.Mapping())
		}
	}
}

func (v *visit) checkPublication(ctx context.Context, o source.Outbox) {
	p, err := source.InspectPublication(ctx, v.store.Pool(), o)
	if v.failed("publication", err) {
		return
	}
	missing, err := source.MissingRights(ctx, v.store.Pool(), o)
	switch {
	case v.failed("publication", err):
	case p.Fault != "" && missing != "":
		v.add("publication", Fail, "%s, and the role can't put that right: have the tables' owner run: %s", p.Fault, p.RepairSQL(o))
	case p.Fault != "":
		v.add("publication", Warn, "%s: the relay will put that right and heal, or you can run: %s", p.Fault, p.RepairSQL(o))
	case missing != "":
		v.add("publication", Warn, "%s is right, but if it is dropped or altered the relay will wait for its owner to restore it; "+
			"to let the relay do that, run: %s", o.Publication, missing)
	default:
		v.add("publication", OK, "%s publishes the outbox's inserts", o.Publication)
	}
}

func (v *visit) checkEndpoint(ctx context.Context) {
	if v.deployment.HasEndpoint {
		v.add("endpoint", OK, "the default endpoint's settings are valid")
		return
	}
	// A warning, because a database is often checked before there is anywhere to send.
	message := setup.ErrNoEndpoint
	if v.installed {
		found, err := v.store.HasEndpoints(ctx)
		if v.failed("endpoint", err) {
			return
		}
		if found {
			message = errors.New("with these settings the relay would only collect deliveries: set OUTBOX_ENDPOINT_URL and OUTBOX_ENDPOINT_SECRET")
		}
	}
	v.add("endpoint", Warn, "%s", message)
}

func (v *visit) checkSlot(ctx context.Context) {
	name := source.SlotName(v.target.Schema, v.server.DatabaseOID)
	slot, err := source.InspectSlot(ctx, v.store.Pool(), name)
	if v.failed("slot", err) {
		return
	}
	var free, most int
	err = v.store.Pool().QueryRow(ctx, `SELECT most, most - (SELECT count(*) FROM pg_replication_slots)
		FROM CAST(current_setting('max_replication_slots') AS int) most`).Scan(&most, &free)
	switch {
	case v.failed("slot", err):
	case slot.Lost:
		v.add("slot", Warn, "%s has been invalidated: start a relay, which will replace it and heal from the table", name)
	case slot.Exists:
		v.add("slot", OK, "%s exists", name)
	case free <= 0:
		v.add("slot", Fail, "all replication slots are taken: drop one that is unused, "+
			"or run ALTER SYSTEM SET max_replication_slots = %d and restart Postgres", most+10)
	default:
		v.add("slot", OK, "`outbox-relay run` will create %s", name)
	}
}
