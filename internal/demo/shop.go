package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// shopPrefix starts the ids of the events that fill the console. They are not printed.
const shopPrefix = "evt_"

// customer is a stored endpoint, and how its receiver behaves.
type customer struct {
	name, tenant, types, retry string
	slowness                   time.Duration
	failsOneIn                 int // 0: never
	status                     int
	complaint                  string
}

var customers = []customer{
	{"acme-orders", "acme", "order.*", retry, 20 * time.Millisecond, 0, 0, ""},
	{"acme-billing", "acme", "invoice.*", "1s,1s", 60 * time.Millisecond, 1, 500, `{"error": "column \"currency\" of relation \"invoices\" does not exist"}`},
	{"globex-erp", "globex", "*", retry, 120 * time.Millisecond, 12, 503, "upstream timed out"},
	{"initech-crm", "initech", "*", retry, 40 * time.Millisecond, 0, 0, ""},
}

// answer takes a varying time, and reports whether it has refused the webhook.
func (c customer) answer(w http.ResponseWriter) (refused bool) {
	time.Sleep(time.Duration(float64(c.slowness) * (0.4 + mathrand.ExpFloat64())))
	if refused = c.failsOneIn > 0 && mathrand.N(c.failsOneIn) == 0; refused {
		http.Error(w, c.complaint, c.status)
	}
	return refused
}

// addCustomers stores the endpoints as an operator would.
func (d *demo) addCustomers(ctx context.Context) error {
	var lines strings.Builder
	for _, c := range customers {
		_ = json.NewEncoder(&lines).Encode(map[string]string{
			"name": c.name, "tenant": c.tenant, "types": c.types, "retry": c.retry, "url": d.receiver.url + "/" + c.name, "secret": d.secret,
		})
	}
	cmd := exec.CommandContext(ctx, d.binary, "endpoints", "import")
	cmd.Env, cmd.Stdin = relayproc.Env(d.env), strings.NewReader(lines.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("add the demo's endpoints: %w: %s", err, out)
	}
	return nil
}

// trade writes a few events a second, until ctx ends.
func trade(ctx context.Context, db *pgx.Conn) error {
	tenants, types := []string{"acme", "globex", "initech"}, []string{"order.placed", "order.placed", "order.paid", "order.paid", "order.shipped", "customer.updated"}
	for n := 0; ; n++ {
		tenant, eventType, order := tenants[mathrand.N(len(tenants))], types[mathrand.N(len(types))], 1000+n/2
		if n < 3 || n%50 == 0 {
			tenant, eventType = "acme", "invoice.issued"
		}
		_, err := db.Exec(ctx, `INSERT INTO outbox.events (id, type, tenant, key, payload) VALUES ($1, $2, $3, $4, $5)`,
			shopPrefix+strings.ToLower(rand.Text()[:16]), eventType, tenant, fmt.Sprint("order-", order),
			fmt.Sprintf(`{"order": %d, "total": %d.50, "currency": "EUR", "items": [{"sku": "MUG-01", "quantity": %d}]}`, order, 5+mathrand.N(200), 1+mathrand.N(3)))
		if err != nil {
			return fmt.Errorf("write the demo's events: %w", err)
		}
		if n > 30 { // the first come at once, so that no page is empty
			select {
			case <-time.After(mathrand.N(time.Second)):
			case <-ctx.Done():
			}
		}
	}
}

// inventHistory gives the charts a week's past: a daily wave, and now and then an incident.
func inventHistory(ctx context.Context, db *pgx.Conn) error {
	var rows [][]any
	// A commit that is under way may yet add to the minute of a moment ago.
	now := time.Now().Add(-2 * time.Second).Truncate(time.Minute)
	for ago := 1; ago < int(store.ActivityKept/time.Minute); ago++ {
		attempts := int64(170 + 70*math.Cos(2*math.Pi*float64(ago)/1440) + 25*math.Sin(float64(ago)/5) + 30*mathrand.Float64())
		failures, typical := mathrand.N(attempts/30), 25+10*mathrand.Float64()
		if minute := ago % 997; minute > 20 && minute < 27 {
			failures, typical = attempts/8+mathrand.N(attempts/8), 2*typical
		}
		latency := make([]int64, len(store.LatencyBounds)+1)
		for range attempts {
			bucket, _ := slices.BinarySearch(store.LatencyBounds[:], int64(typical*math.Exp(0.8*mathrand.NormFloat64())))
			latency[bucket]++
		}
		rows = append(rows, []any{now.Add(-time.Duration(ago) * time.Minute), attempts, failures, latency})
	}
	// The story's own attempts may be in an earlier minute.
	if _, err := db.Exec(ctx, `DELETE FROM outbox.activity WHERE minute < $1`, now); err != nil {
		return err
	}
	_, err := db.CopyFrom(ctx, pgx.Identifier{"outbox", "activity"}, []string{"minute", "attempts", "failures", "latency"}, pgx.CopyFromRows(rows))
	return err
}
