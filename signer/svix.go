package signer

import (
	"net/http"
	"time"
)

// Svix is [Standard] as the Svix server sends it: the headers under both the
// Svix-* and the Webhook-* names, no envelope, and v1a for Ed25519.
const Svix Dialect = "svix"

var svixNames = headerNames{"Svix-Id", "Svix-Timestamp", "Svix-Signature"}

func init() {
	const s, m, h = time.Second, time.Minute, time.Hour
	dialects[Svix] = &rules{
		secret:  standardSecretOf(75), // its server allows more than the specification
		options: ed25519Options(v1a),
		retries: []time.Duration{5 * s, 5 * m, 30 * m, 2 * h, 5 * h, 10 * h, 10 * h},
		several: true,
		headers: []string{svixNames.id, svixNames.timestamp, svixNames.signature, standardID, standardTimestamp, standardSignature},
		sign: func(k *keyring, m Message) ([]string, error) {
			timestamp, signatures, err := signStandard(k, m)
			return []string{m.ID, timestamp, signatures, m.ID, timestamp, signatures}, err
		},
		noRetry: field{"Webhook-Delivery", "abort-message"},
		proofs:  []string{svixNames.signature, standardSignature},
		verify: func(k *keyring, h http.Header, body []byte, now time.Time) (string, error) {
			if firstOf(h, svixNames.signature) == "" {
				return standardNames.verify(k, h, body, now)
			}
			return svixNames.verify(k, h, body, now)
		},
	}
}
