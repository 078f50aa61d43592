package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// look runs a query for an operator, who would rather have an error than wait behind a lock.
func (t *Table) look(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + fmt.Sprintf(textFormat, "LOCAL") +
		"SET LOCAL jit = off; SET LOCAL lock_timeout = '5s';"
	if !t.Adopted {
		// Its indexes give the order. The statistics would have a key with a million rows sorted, as if it had one.
		begin += "SET LOCAL enable_sort = off"
	}
	if err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: begin}, fn); err != nil {
		return fmt.Errorf("read %s: %w", t.Name, err)
	}
	return nil
}

// List reads up to limit of the selected rows, newest first: those that have a
// time or, without dated, those that have none. Only an adopted table has such rows.
func (t *Table) List(ctx context.Context, pool *pgxpool.Pool, s Selection, dated bool, after event.Mark, limit int) (found event.Stretch, err error) {
	if dated && !t.HasTimes() || !dated && (!t.Adopted || !s.Since.IsZero()) {
		return found, nil
	}
	err = t.look(ctx, pool, func(tx pgx.Tx) error {
		snapshot, err := TakeSnapshot(ctx, tx)
		if err != nil {
			return err
		}
		query, args := t.listing(s, dated, after, snapshot.next, limit)
		rows, _ := tx.Query(ctx, query, args...)
		found.Found, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (e event.Summary, err error) {
			err = row.Scan(&e.ID, &e.Type, &e.Key, &e.Tenant, (*zeronull.Timestamptz)(&e.At), &e.Mark.N)
			e.Mark.ID, e.Mark.Micros = e.ID, e.At.UnixMicro()
			return e, err
		})
		return err
	})
	if len(found.Found) == limit {
		found.Reached = &found.Found[limit-1].Mark
	}
	return found, err
}

func (t *Table) listing(s Selection, dated bool, after event.Mark, nextXID int64, limit int) (string, []any) {
	text := func(f field) string {
		if t.columns[f] == "" {
			return "''"
		}
		return "coalesce(" + quote(t.columns[f]) + "::text, '')"
	}
	tie := t.order // a counter, if the table has one
	if strings.Contains(tie, rowAge) {
		tie = "$1 - " + rowAge
	}
	where, args := t.Where(s, nextXID)
	order, at := []string{tie, text(fieldID) + ` COLLATE "C"`}, "NULL"
	marks := []string{fmt.Sprintf("$%d::bigint", len(args)+1), fmt.Sprintf("$%d::text", len(args)+2)}
	values := []any{after.N, after.ID}
	createdAt := quote(t.columns[fieldCreatedAt])
	usable := createdAt + ` >= '0001-01-01' AND ` + createdAt + ` < '10000-01-01'`
	if dated {
		at, where = createdAt, where+" AND "+usable
		order, marks = slices.Insert(order, 0, at), slices.Insert(marks, 0, fmt.Sprintf("$%d::timestamptz", len(args)+3))
		values = append(values, time.UnixMicro(after.Micros))
	} else if t.HasTimes() {
		where += " AND (" + createdAt + " IS NULL OR NOT (" + usable + "))"
	}
	if after != (event.Mark{}) {
		where += fmt.Sprintf(" AND (%s) < (%s)", strings.Join(order, ", "), strings.Join(marks, ", "))
		args = append(args, values...)
	}
	// The names keep ORDER BY from taking a result for one of the table's columns.
	return fmt.Sprintf(`SELECT %s AS " 1", %s AS " 2", %s AS " 3", %s AS " 4", %s::timestamptz AS " 5", coalesce(%s, 0)::bigint AS " 6"
		FROM %s WHERE $1::bigint > 0 AND %s ORDER BY %s DESC LIMIT %d`, text(fieldID), text(fieldType), text(fieldKey), text(fieldTenant),
		at, tie, t.Name, where, strings.Join(order, " DESC, "), limit), args
}

// Holds finds which of these ids have a row.
func (t *Table) Holds(ctx context.Context, pool *pgxpool.Pool, ids []string) (map[string]bool, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return t.equality(fieldID, id) == "" })
	held := map[string]bool{}
	if len(ids) == 0 {
		return held, nil
	}
	return held, t.look(ctx, pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT u.id FROM unnest($1::text[]) u (id) WHERE EXISTS (SELECT FROM `+t.Name.String()+` r WHERE `+
			fmt.Sprintf(t.equality(fieldID, ids[0]), "r."+quote(t.IDColumn()), "u.id")+`)`, ids)
		var id string
		_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
			held[id] = true
			return nil
		})
		return err
	})
}
