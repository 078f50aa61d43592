package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/outbox"
	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	eventType     = "order.paid"
	payloadPrefix = `{"n":`
)

// workload is what the application writes, and how the receiver behaves.
type workload struct {
	events         int // 20,000 if zero
	perTransaction int // 100 if zero
	payload        int // bytes; 500 if zero
	keys           int
	fanOut         int // endpoints that get each event; 1 if zero
	tenants        int // each has an endpoint
	dialect        signer.Dialect
	// rate is the events a second of a steady run.
	rate int
	// rest is how long an idle relay is watched.
	rest time.Duration

	scraped bool // the relay's metrics, each second

	tls       bool
	delay     time.Duration // before each answer
	failEvery int           // the first request for every so many deliveries fails

	workers     int // River's; 1,000 if zero
	connections int // River's to the receiver; one a worker if zero
	concurrency int // the endpoint's setting, if not the default
}

// at fills in the defaults, and scales the events. A size below the usual has fewer tenants too.
func (w workload) at(size float64) workload {
	w.events = scaled(cmp.Or(w.events, 20_000), size)
	w.tenants = scaled(w.tenants, min(size, 1))
	w.rest = time.Duration(float64(w.rest) * size)
	w.perTransaction = min(cmp.Or(w.perTransaction, 100), w.events)
	w.payload = cmp.Or(w.payload, 500)
	w.fanOut = cmp.Or(w.fanOut, 1)
	w.dialect = cmp.Or(w.dialect, signer.Standard)
	return w
}

// scaled never rounds something down to nothing.
func scaled(n int, size float64) int { return max(int(float64(n)*size), min(n, 1)) }

func (w workload) deliveries() int { return w.events * w.fanOut }

// payloads all end alike, and start with their event's number, so that the receiver needs no map of ids.
type payloads struct{ suffix []byte }

// newPayloads makes an order's lines, which compress to about half, as real ones do.
func newPayloads(size int) payloads {
	random := rand.New(rand.NewPCG(1, 2))
	size -= len(payloadPrefix + "12345")
	const end = `],"note":"%s"}`
	suffix := []byte(`,"currency":"EUR","lines":[`)
	for comma := ""; ; comma = "," {
		line := fmt.Sprintf(`%s{"sku":"%016x","quantity":%d,"price":%d}`, comma, random.Uint64(), 1+random.IntN(9), random.IntN(100_000))
		if room := size - len(suffix) - len(end); room < len(line) {
			return payloads{fmt.Appendf(suffix, end, strings.Repeat(".", room+len("%s")))}
		}
		suffix = append(suffix, line...)
	}
}

func (p payloads) nth(n int) []byte {
	return append([]byte(payloadPrefix+strconv.Itoa(n)), p.suffix...)
}

// numberOf returns the n of a webhook's body, if the payload is intact.
func (p payloads) numberOf(body []byte) (n int, ok bool) {
	_, rest, found := bytes.Cut(body, []byte(payloadPrefix))
	end := bytes.IndexByte(rest, ',')
	if !found || end < 0 || !bytes.HasPrefix(rest[end:], p.suffix) {
		return 0, false
	}
	n, err := strconv.Atoi(string(rest[:end]))
	return n, err == nil && n >= 0
}

// batch returns the events of the transaction that starts with the nth. seed makes the same in SQL.
func (t *trial) batch(n int) (events []outbox.Event) {
	for end := min(n+t.perTransaction, t.events); n < end; n++ {
		events = append(events, outbox.Event{
			Type: eventType, Payload: t.payloads.nth(n), Key: oneOf("order-", n, t.keys), Tenant: oneOf("tenant-", n, t.tenants),
		})
	}
	return events
}

func oneOf(prefix string, n, count int) string {
	if count == 0 {
		return ""
	}
	return prefix + strconv.Itoa(n%count)
}
