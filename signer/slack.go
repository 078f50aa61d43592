package signer

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Slack is Slack's signature, which also covers commands and interactions, and
// the Events API's envelope and retry headers. Its options are team_id and api_app_id.
const Slack Dialect = "slack"

const (
	slackTimestamp = "X-Slack-Request-Timestamp"
	slackSignature = "X-Slack-Signature"
)

var slackReasons = map[Failure]string{
	FailedTimeout:    "http_timeout",
	FailedConnection: "connection_failed",
	FailedTLS:        "ssl_error",
	FailedRedirect:   "too_many_redirects",
	FailedStatus:     "http_error",
}

func init() {
	dialects[Slack] = &rules{
		secret:    textSecret,
		options:   []Option{{Name: "team_id", Default: "T0RELAY"}, {Name: "api_app_id", Default: "A0RELAY"}},
		retries:   []time.Duration{0, time.Minute, 5 * time.Minute},
		headers:   []string{slackTimestamp, slackSignature, "X-Slack-Retry-Num", "X-Slack-Retry-Reason", standardID},
		sign:      signSlack,
		envelope:  slackEnvelope,
		noRetry:   field{"X-Slack-No-Retry", "1"},
		proofs:    []string{slackSignature},
		verify:    verifySlack,
		challenge: slackChallenge,
	}
}

func slackEnvelope(dst []byte, k *keyring, m Message, _ []byte) ([]byte, string) {
	dst = appendAll(dst, `{"type":"event_callback","team_id":"`, k.option("team_id"),
		`","api_app_id":"`, k.option("api_app_id"), `","event_id":`)
	dst = appendJSONString(dst, m.ID)
	dated := !m.CreatedAt.IsZero()
	if dated {
		dst = strconv.AppendInt(append(dst, `,"event_time":`...), m.CreatedAt.Unix(), 10)
	}
	dst = appendJSONString(append(dst, `,"event":{"type":`...), m.Type)
	if dated {
		dst = strconv.AppendInt(append(dst, `,"event_ts":"`...), m.CreatedAt.Unix(), 10)
		dst = append(m.CreatedAt.AppendFormat(dst, ".000000"), '"')
	}
	// The payload has a key of its own, so that a "type" in it can't misroute the event.
	return append(dst, `,"data":`...), "}}"
}

func signSlack(k *keyring, m Message) ([]string, error) {
	text := strconv.AppendInt(make([]byte, 0, room), m.Time.Unix(), 10)
	both := string(appendSlack(text, k.oldest(), string(text), m.Body...))
	var retry, reason string
	if m.Retry > 0 {
		retry, reason = strconv.Itoa(m.Retry), cmp.Or(slackReasons[m.LastFailure], "unknown_error")
	}
	return []string{both[:len(text)], both[len(text):], retry, reason, k.rawID(m)}, nil
}

func appendSlack(dst []byte, k *key, timestamp string, body ...[]byte) []byte {
	sum := k.sha256.sum([]string{"v0:", timestamp, ":"}, body...)
	return hex.AppendEncode(append(dst, "v0="...), sum[:])
}

func verifySlack(k *keyring, h http.Header, body []byte, now time.Time) (string, error) {
	timestamp, got := firstOf(h, slackTimestamp), firstOf(h, slackSignature)
	seconds, err := parseTimestamp(slackTimestamp, timestamp)
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(got, "v0=") {
		return "", malformed(slackSignature, "v0=<hex>")
	}
	matches := func(key *key) bool { return equal(got, appendSlack(make([]byte, 0, room), key, timestamp, body)) }
	if !slices.ContainsFunc(k.keys, matches) {
		return "", errMismatch
	}
	if err := checkAge(seconds, now); err != nil {
		return "", err
	}
	// Slack itself puts the id after the event, which may be long.
	if !bytes.HasPrefix(body, []byte(`{"type"`)) {
		if id := trailingField(body, `,"type":"event_callback"`, "event_id"); len(id) > 0 {
			return string(id), nil
		}
	}
	if id := slackField(body, "event_callback", "event_id"); id != "" {
		return id, nil
	}
	return firstOf(h, standardID), nil
}

func slackChallenge(body []byte) string {
	return slackField(body, "url_verification", "challenge")
}

// slackField returns a field of a body of the given type, or "".
func slackField(body []byte, bodyType, name string) string {
	if !mayHold(body, bodyType) {
		return ""
	}
	if got, value := stringFields(body, "type", name); string(got) == bodyType {
		return string(value)
	}
	return ""
}
