package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// glance is look for a tenant's page. An adopted table may lack the index, and
// a customer must not be able to have it scanned, so there it soon gives up and finds nothing.
func (t *Table) glance(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	err := t.look(ctx, pool, func(tx pgx.Tx) error {
		if t.Adopted {
			if _, err := tx.Exec(ctx, `SET LOCAL statement_timeout = '150ms'`); err != nil {
				return err
			}
		}
		return fn(tx)
	})
	if t.Adopted && code(err) == "57014" {
		return nil
	}
	return err
}

// Peek describes those of the ids that are a tenant's. Each has the start of
// its payload: all of it, or at least payloadBytes.
func (t *Table) Peek(ctx context.Context, pool *pgxpool.Pool, tenant string, ids []string, payloadBytes int) (found []event.Event, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return t.equality(fieldID, id) == "" })
	if len(ids) == 0 || t.columns[fieldTenant] == "" {
		return nil, nil
	}
	createdAt, payload := "NULL", fmt.Sprintf("convert_to(left(%s::text, %d), 'UTF8')", quote(t.columns[fieldPayload]), payloadBytes)
	if t.HasTimes() {
		createdAt = fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN %[1]s END", quote(t.columns[fieldCreatedAt]))
	}
	if payloadBytes == 0 {
		payload = "NULL::bytea"
	} else if t.types[fieldPayload] == pgtype.ByteaOID {
		payload = fmt.Sprintf("substring(%s FOR %d)", quote(t.columns[fieldPayload]), payloadBytes)
	}
	// The tenant is tested afterwards, which holds the planner to the index by id.
	query := fmt.Sprintf(`SELECT " u".id, found.type, found.at, found.payload FROM unnest($1::text[]) " u" (id), LATERAL (
			SELECT coalesce(left(%s::text, %d), ''), %s::timestamptz, %s, %s::text FROM %s r WHERE %s LIMIT 1) found (type, at, payload, tenant)
		WHERE found.tenant = $2`, quote(t.columns[fieldType]), maxType, createdAt, payload, quote(t.columns[fieldTenant]), t.Name,
		fmt.Sprintf(t.equality(fieldID, ids[0]), "r."+quote(t.IDColumn()), `" u".id`))
	err = t.glance(ctx, pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, query, ids, tenant)
		found, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (e event.Event, err error) {
			err = row.Scan(&e.ID, &e.Type, (*zeronull.Timestamptz)(&e.CreatedAt), &e.Payload)
			return e, err
		})
		return err
	})
	return found, err
}

// TypesOf lists up to most of the types among some of a tenant's rows: in the relay's own table, the latest.
func (t *Table) TypesOf(ctx context.Context, pool *pgxpool.Pool, tenant string, examine, most int) (types []string, err error) {
	where, args := t.Where(Selection{Tenant: tenant})
	if !t.Adopted {
		// As a range, so that no other index gives the order.
		where = "tenant <> '' AND tenant >= $1 AND tenant <= $1 ORDER BY tenant DESC, created_at DESC, insert_order DESC"
	}
	err = t.glance(ctx, pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, fmt.Sprintf(`SELECT DISTINCT type FROM (SELECT left(%s::text, %d) FROM %s WHERE %s LIMIT %d) r (type)
			WHERE type <> '' LIMIT %d`, quote(t.columns[fieldType]), maxType, t.Name, where, examine, most), args...)
		types, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return types, err
}
