package admin

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func (v *visit) checkSchema(ctx context.Context) {
	version, err := v.store.Version(ctx)
	if v.failed("schema", err) {
		return
	}
	if version < store.LatestVersion() {
		v.checkMigration(ctx, version)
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

// checkMigration asks whether run could make the schema that is missing or old.
func (v *visit) checkMigration(ctx context.Context, version int) {
	check := v.store.CheckMigration
	if !v.deployment.Migrate {
		check = v.store.RequireLatest
	}
	if v.failed("schema", check(ctx)) {
		return
	}
	if version > 0 {
		v.add("schema", OK, "`outbox-relay run` will update %s from version %d, after which its tables can be checked", v.target.Schema, version)
		return
	}
	v.add("schema", OK, "`outbox-relay run` will create %s", v.target.Schema)
	outbox, err := source.DescribeAdopted(ctx, v.store.Pool(), v.target.Schema, v.target.Adoption)
	if v.failed("table", err) {
		return
	}
	v.checkTables(ctx, store.Checkpoint{}, outbox)
	missing, err := source.MissingRights(ctx, v.store.Pool(), outbox)
	if missing != "" {
		err = fmt.Errorf("the role can't create the publication: have an administrator apply what "+
			"`outbox-relay schema --grant-relay %s` prints, or run: %s", v.store.Pool().Config().ConnConfig.User, missing)
	}
	v.failed("publication", err)
}

func (v *visit) checkTables(ctx context.Context, cp store.Checkpoint, o source.Outbox) {
	if v.failed("table", v.target.CheckStart(ctx, v.store, cp, o)) {
		return
	}
	for _, t := range o.Tables {
		if t.Adopted {
			v.add("table", OK, "%s is read as %s", t.Name, t.Mapping())
			v.checkIDs(ctx, t)
		}
	}
}

// checkIDs looks for a unique index on the id. A partitioned table's has to include the partition key too.
func (v *visit) checkIDs(ctx context.Context, t source.Table) {
	var unique bool
	err := v.store.Pool().QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
			WHERE indrelid = $1 AND attname = $2 AND indisunique AND indpred IS NULL AND ($3 OR indnkeyatts = 1 AND indkey[0] = attnum))`,
		t.OID, t.IDColumn(), t.Partitioned).Scan(&unique)
	if v.failed("table", err) || unique {
		return
	}
	id := pgx.Identifier{t.IDColumn()}.Sanitize()
	fix := fmt.Sprintf("run: CREATE UNIQUE INDEX CONCURRENTLY ON %s (%s);", t.Name, id)
	if t.Partitioned {
		fix = "make sure that the application never reuses a value"
	}
	v.add("table", Warn, "no index keeps column %s of %s unique, and a row that reuses an id is taken for a repeat: "+
		"map id to a unique column in OUTBOX_COLUMNS, or %s", id, t.Name, fix)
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
		v.add("publication", Fail, "%s, and the role can't put that right: have an administrator, or a role that owns both the publication and its tables, run: %s", p.Fault, p.RepairSQL(o))
	case p.Fault != "":
		v.add("publication", Warn, "%s: the relay will put that right and heal, or you can run: %s", p.Fault, p.RepairSQL(o))
	case missing != "":
		v.add("publication", Warn, "%s is right, but if it is dropped or altered the relay will wait for its owner to restore it; "+
			"to let the relay do that, run: %s", o.Publication, missing)
	default:
		v.add("publication", OK, "%s publishes the outbox's inserts", o.Publication)
	}
}
