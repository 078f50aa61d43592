package send

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

func TestEveryDialectAndFormatVerifiesWithOneIDAndOneBody(t *testing.T) {
	eachProtocol(t, func(t *testing.T, connect connectFunc) {
		for _, dialect := range signer.Dialects() {
			verifier, err := signer.NewVerifier(dialect, testSecret)
			require.NoError(t, err)
			for _, format := range []string{"native", "raw"} {
				requests := make(chan received, 1)
				s := connect(endpoint.Settings{Dialect: string(dialect), Format: format}, record(requests))
				for _, payload := range []string{`{"id": "order-17", "event_id": "gig", "n": 12.50}`, `["` + strings.Repeat("ö", 20_000) + `"]`} {
					ev := testEvent()
					ev.Type, ev.Payload = " Bestellung geändert ", []byte(payload)
					var bodies []string
					for _, past := range []History{{}, {Attempts: 1, LastCause: "status"}} {
						require.Empty(t, s.Send(t.Context(), s.ep, ev, past).Error)
						r := await(t, requests)
						id, err := verifier.Verify(r.Header, r.body)
						require.NoError(t, err, dialect, format)
						require.Equal(t, ev.ID, id, dialect, format)
						require.True(t, json.Valid(r.body))
						bodies = append(bodies, string(r.body))
					}
					require.Equal(t, bodies[0], bodies[1])
					require.Contains(t, bodies[0], payload)
					if format == "raw" {
						require.Equal(t, payload, bodies[0])
					}
				}
			}
		}
	})
}

func TestEventCannotSetADialectsHeaders(t *testing.T) {
	requests := make(chan received, 1)
	url := serve(t, record(requests)).URL
	for dialect, name := range map[string]string{
		"svix": "svix-id", "gitlab": "idempotency-key", "gitlab-token": "x-gitlab-token", "stripe": "webhook-id",
		"github": "X-Hub-Signature", "slack": "x-slack-retry-num", "shopify": "shopify-hmac-sha256",
	} {
		ev := testEvent()
		ev.Headers = []byte(`{"` + name + `": "ROW"}`)
		require.Empty(t, newSender(t, endpoint.Settings{URL: url, Dialect: dialect}).send(ev).Error)
		require.NotContains(t, await(t, requests).Header.Values(name), "ROW", dialect)
	}
}

func TestSlackRetryNamesTheLastFailure(t *testing.T) {
	status := func(code int) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }).URL
	}
	oldTLS := httptest.NewUnstartedServer(nil)
	oldTLS.TLS = &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10}
	oldTLS.StartTLS()
	t.Cleanup(oldTLS.Close)

	requests := make(chan received, 1)
	retrier := newSender(t, endpoint.Settings{URL: serve(t, record(requests)).URL, Dialect: "slack"})
	for i, tc := range []struct{ reason, url, timeout string }{
		{"http_error", status(500), ""},
		{"too_many_redirects", status(302), ""},
		{"http_timeout", "http://" + serveWire(t, func(_ int, w wire) { w.awaitHangUp() }), "20ms"},
		{"connection_failed", "http://" + serveWire(t, func(_ int, w wire) { w.next() }), ""},
		{"ssl_error", serveTLS(t, nil).URL, ""},
		{"ssl_error", oldTLS.URL, ""},
		{"unknown_error", "http://" + serveWire(t, func(_ int, w wire) { w.next(); w.write("nonsense\r\n\r\n") }), ""},
	} {
		failure := newSender(t, endpoint.Settings{URL: tc.url, Timeout: tc.timeout, Dialect: "slack"}).send(testEvent())
		retrier.Send(t.Context(), retrier.ep, testEvent(), History{Attempts: i + 1, LastCause: failure.Cause})
		h := await(t, requests).Header
		require.Equal(t, tc.reason, h.Get("X-Slack-Retry-Reason"), failure.Error)
		require.Equal(t, strconv.Itoa(i+1), h.Get("X-Slack-Retry-Num"))
	}
}

func TestSlacksNoRetryHeaderCountsOnlyInItsDialect(t *testing.T) {
	for _, tc := range []struct {
		dialect, value string
		status         int
		want           bool
	}{{"slack", "1", 500, true}, {"slack", "0", 500, false}, {"slack", "1", 200, false}, {"standard", "1", 500, false}} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("x-slack-no-retry", tc.value)
			w.WriteHeader(tc.status)
		})
		require.Equal(t, tc.want, newSender(t, endpoint.Settings{URL: server.URL, Dialect: tc.dialect}).send(testEvent()).NoRetry, tc)
	}
}
