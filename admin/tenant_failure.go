package admin

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// TenantAttempt is a request to a tenant's endpoint.
type TenantAttempt struct {
	EventID    string
	Type       string // empty: no longer known
	Attempt    int
	StartedAt  time.Time
	DurationMS int
	OK         bool
	Status     int // 0: no answer came
	// Outcome is a few words. Advice is a sentence, for a failure.
	Outcome, Advice string
	Response        string
}

func tenantAttempt(eventID string, a store.PastAttempt) TenantAttempt {
	t := TenantAttempt{EventID: eventID, Attempt: a.Attempt, StartedAt: a.StartedAt, DurationMS: a.DurationMS, OK: a.Succeeded()}
	if a.StatusCode == nil {
		t.Outcome, t.Advice = tenantFailure(a.Error)
		return t
	}
	t.Status = *a.StatusCode
	t.Outcome, t.Advice = statusOutcome(t.Status)
	// That status comes from the operator's proxy.
	if a.Response != nil && t.Status != http.StatusProxyAuthRequired {
		t.Response = *a.Response
	}
	return t
}

func statusOutcome(status int) (outcome, advice string) {
	outcome = strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
	switch {
	case status/100 == 2:
		return outcome, ""
	case status/100 == 3:
		return outcome, "Redirects are not followed. Give the endpoint its final URL."
	case status == http.StatusGone:
		return outcome, "Answering 410 to an event disables the endpoint."
	}
	return outcome, "Only a 2xx answer counts as delivered."
}

// failures are told apart by a part of the relay's own text. A name that resolves to
// nothing and one that resolves inside the operator's network get the same words.
var failures = []struct {
	signs           []string
	outcome, advice string
}{
	{[]string{"timeout:", "cancelled the request"}, "Timed out", "No answer came in time. Answer first, and do the work afterwards."},
	{
		[]string{"not a public address", "check the host in", "has no address"}, "No public address",
		"The URL's host was not found on the public internet. Check its spelling and its DNS records.",
	},
	{[]string{"certificate", "tls:"}, "TLS failed", "Check that the server speaks HTTPS, with a valid certificate for this host from a public authority."},
	{[]string{"receiver is running"}, "No connection", "Check that the server is running, and that its port is open to the internet."},
	{[]string{"closed the connection", "connection reset", "broken pipe"}, "Connection closed", "The server hung up without answering."},
	{[]string{"dial tcp"}, "No connection", "Check that the server is running, and that its port is open to the internet."},
}

// tenantFailure never passes on the relay's text, which may name the operator's
// addresses, resolver, proxy, filter and settings. It only chooses fixed words.
func tenantFailure(text *string) (outcome, advice string) {
	if text == nil {
		text = new("")
	}
	if after, found := strings.CutPrefix(*text, "HTTP "); found && len(after) >= 3 {
		if status, err := strconv.Atoi(after[:3]); err == nil {
			return statusOutcome(status)
		}
	}
	if strings.HasPrefix(*text, "the endpoint was disabled") {
		return "Endpoint disabled", "It is sent when the endpoint is resumed."
	}
	for _, f := range failures {
		for _, sign := range f.signs {
			if strings.Contains(*text, sign) && !strings.HasPrefix(*text, "proxy: ") {
				return f.outcome, f.advice
			}
		}
	}
	return "Not delivered", "The request could not be completed. If this goes on, ask your provider's support."
}
