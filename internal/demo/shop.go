package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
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
