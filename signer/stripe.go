package signer

import (
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Stripe is Stripe's signature and event object. Its options are api_version,
// which Stripe's typed libraries compare with their own, and livemode.
const Stripe Dialect = "stripe"

const stripeSignature = "Stripe-Signature"

func init() {
	const m, h = time.Minute, time.Hour
	dialects[Stripe] = &rules{
		secret: secretForm{
			description: "whsec_ followed by text",
			encode:      func(random []byte) string { return secretPrefix + hex.EncodeToString(random) },
			// The key is the whole text, although it looks like a Standard Webhooks secret.
			parse: func(secret string) *key {
				if !strings.HasPrefix(secret, secretPrefix) || secret == secretPrefix {
					return nil
				}
				return parseTextSecret(secret)
			},
		},
		options: []Option{{Name: "api_version", Default: "2026-05-27.dahlia"}, switchOption("livemode")},
		// Stripe publishes only the total, three days.
		retries:  []time.Duration{m, 5 * m, 30 * m, h, 2 * h, 4 * h, 8 * h, 16 * h, 16 * h, 24 * h},
		several:  true,
		headers:  []string{stripeSignature, standardID},
		sign:     signStripe,
		envelope: stripeEnvelope,
		proofs:   []string{stripeSignature},
		verify:   verifyStripe,
	}
}

func stripeEnvelope(dst []byte, k *keyring, m Message, payload []byte) ([]byte, string) {
	dst = appendJSONString(append(dst, `{"id":`...), m.ID)
	dst = appendAll(dst, `,"object":"event","api_version":"`, k.option("api_version"), `"`)
	if !m.CreatedAt.IsZero() {
		dst = strconv.AppendInt(append(dst, `,"created":`...), m.CreatedAt.Unix(), 10)
	}
	dst = appendJSONString(append(dst, `,"type":`...), m.Type)
	dst = appendAll(dst, `,"livemode":`, k.option("livemode"),
		`,"pending_webhooks":1,"request":{"id":null,"idempotency_key":null},"data":{"object":`)
	if isObject(payload) {
		return dst, "}}"
	}
	// stripe-go refuses an event whose object is an array, so it goes in Stripe's own list object.
	return append(dst, `{"object":"list","data":`...), "}}}"
}

func signStripe(k *keyring, m Message) ([]string, error) {
	text := strconv.AppendInt(append(make([]byte, 0, room), "t="...), m.Time.Unix(), 10)
	timestamp := string(text[len("t="):])
	for _, key := range k.keys {
		text = appendStripeV1(append(text, ','), key, timestamp, m.Body...)
	}
	return []string{string(text), k.rawID(m)}, nil
}

func appendStripeV1(dst []byte, k *key, timestamp string, body ...[]byte) []byte {
	sum := k.sha256.sum([]string{timestamp, "."}, body...)
	return hex.AppendEncode(append(dst, "v1="...), sum[:])
}

func verifyStripe(k *keyring, h http.Header, body []byte, now time.Time) (string, error) {
	list, timestamp, signed := firstOf(h, stripeSignature), "", false
	for item := range strings.SplitSeq(list, ",") {
		if value, ok := strings.CutPrefix(item, "t="); ok {
			timestamp = value
		}
		signed = signed || strings.HasPrefix(item, "v1=")
	}
	seconds, err := parseTimestamp(stripeSignature, timestamp)
	if err != nil || !signed {
		return "", malformed(stripeSignature, "t=<Unix seconds>,v1=<hex>, without spaces")
	}
	if !matchStripe(k, list, timestamp, body) {
		return "", errMismatch
	}
	if err := checkAge(seconds, now); err != nil {
		return "", err
	}
	// The id of anything but an event, an order's say, would make different events look like repeats.
	if mayHold(body, `event"`) {
		if object, id := stringFields(body, "object", "id"); string(object) == "event" || string(object) == "v2.core.event" {
			return string(id), nil
		}
	}
	return firstOf(h, standardID), nil
}

func matchStripe(k *keyring, list, timestamp string, body []byte) bool {
	for _, key := range k.keys {
		want := appendStripeV1(make([]byte, 0, room), key, timestamp, body)
		for got := range strings.SplitSeq(list, ",") {
			if equal(got, want) {
				return true
			}
		}
	}
	return false
}
