package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	keyCount = 1000
	hotKeys  = 40
)

// appSchema is the application's own: a row to lock for each key, and a row for each transaction.
var appSchema = fmt.Sprintf(`
	CREATE TABLE accounts (key text PRIMARY KEY);
	INSERT INTO accounts SELECT 'k' || i FROM generate_series(0, %d) i;
	CREATE TABLE commits (
		tx text COLLATE "C" PRIMARY KEY,
		turn bigint GENERATED ALWAYS AS IDENTITY,
		turn_at timestamptz NOT NULL DEFAULT clock_timestamp())`, keyCount-1)

// transaction is one piece of the application's work. Each of its event ids is its name, a hyphen and more.
type transaction struct {
	name string
	rows rows
	// undone are inserted under a savepoint that is rolled back.
	undone rows
	// savepoint puts rows under one that is kept, which gives them another xmin.
	savepoint bool
	// insertFirst inserts before locking, so that commit order and insertion order differ.
	insertFirst bool
	pause       time.Duration // after the insert
	rollBack    bool
}

type rows struct {
	ids, keys, payloads []string
	delays              []int32 // in milliseconds; 0: not scheduled
}

// txName sorts as its number does.
func txName(number int64) string { return fmt.Sprintf("%09d", number) }

// newTransaction makes up a transaction: mostly a few rows, and now and then up to bulk.
func newTransaction(random *rand.Rand, name string, bulk int) transaction {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	t := transaction{name: name, savepoint: oneIn(10), insertFirst: oneIn(3), rollBack: oneIn(10)}
	keys := []string{"", randomKey(random), randomKey(random)}
	size := 1 + random.IntN(10)
	if oneIn(bulk) && oneIn(2) {
		size = 1 + random.IntN(bulk)
		for range size / 10 {
			keys = append(keys, "", randomKey(random))
		}
	}
	t.rows = newRows(random, name+"-", size, keys)
	if oneIn(10) {
		t.undone = newRows(random, name+"-undone-", 2, keys)
	}
	switch {
	case t.insertFirst && oneIn(300):
		t.pause = upTo(random, 2*time.Second) // stays open across a fault
	case oneIn(4):
		t.pause = upTo(random, 10*time.Millisecond)
	}
	return t
}

func randomKey(random *rand.Rand) string {
	if random.IntN(2) == 0 {
		return fmt.Sprint("k", random.IntN(hotKeys))
	}
	return fmt.Sprint("k", random.IntN(keyCount))
}

func newRows(random *rand.Rand, prefix string, n int, keys []string) (r rows) {
	for i := range n {
		filler, delay := random.IntN(100), 0
		if random.IntN(2000) == 0 {
			filler = 100_000 // stored out of line
		}
		if random.IntN(100) == 0 {
			delay = 1 + random.IntN(500)
		}
		r.ids = append(r.ids, fmt.Sprint(prefix, i))
		r.keys = append(r.keys, keys[random.IntN(len(keys))])
		// Encoding this again would change its bytes.
		r.payloads = append(r.payloads, fmt.Sprintf(`{"z": %d.50,  "a":"K\u00f6ln <%s>"}`, random.Uint64(), strings.Repeat("é", filler)))
		r.delays = append(r.delays, int32(delay))
	}
	return r
}

func (t transaction) run(ctx context.Context, conn *pgx.Conn) error {
	var b pgx.Batch
	insert := func(r rows) {
		b.Queue(`INSERT INTO outbox.events (id, type, key, payload, headers, deliver_at)
			SELECT id, 'chaos', nullif(key, ''), payload::json, jsonb_build_object($5::text, key),
				now() + nullif(delay, 0) * interval '1 ms'
			FROM unnest($1::text[], $2::text[], $3::text[], $4::int[]) AS r (id, key, payload, delay)`,
			r.ids, r.keys, r.payloads, r.delays, keyHeader)
	}
	takeTurn := func() {
		b.Queue(`SELECT FROM accounts WHERE key = ANY ($1) ORDER BY key FOR UPDATE`, t.rows.keys)
		b.Queue(`INSERT INTO commits (tx) VALUES ($1)`, t.name)
	}

	b.Queue(`BEGIN`)
	if !t.insertFirst {
		takeTurn()
	}
	if len(t.undone.ids) > 0 {
		b.Queue(`SAVEPOINT undone`)
		insert(t.undone)
		b.Queue(`ROLLBACK TO undone`)
	}
	if t.savepoint {
		b.Queue(`SAVEPOINT kept`)
	}
	insert(t.rows)
	b.Queue(`SELECT pg_sleep($1)`, t.pause.Seconds())
	if t.insertFirst {
		takeTurn()
	}
	if t.rollBack {
		b.Queue(`ROLLBACK`)
	} else {
		b.Queue(`COMMIT`)
	}
	return conn.SendBatch(ctx, &b).Close()
}
