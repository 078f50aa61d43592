package signer

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"time"
)

// Shopify signs the body alone, so a captured request can be replayed under any
// id and topic. Its options are shop_domain and api_version. Its verifier also
// takes deliveries of Shopify's Events, whose headers have no X-.
const Shopify Dialect = "shopify"

const (
	shopifySignature = "X-Shopify-Hmac-Sha256"
	shopifyID        = "X-Shopify-Webhook-Id"

	shopifyEventsSignature = "Shopify-Hmac-Sha256"
	shopifyEventsID        = "Shopify-Webhook-Id"
)

func init() {
	const m = time.Minute
	dialects[Shopify] = &rules{
		secret:  textSecret,
		options: []Option{{Name: "shop_domain", Default: "relay.myshopify.com", refuses: ":/"}, {Name: "api_version", Default: "2026-07"}},
		// Shopify publishes only the total, eight retries in four hours.
		retries: []time.Duration{m, 2 * m, 4 * m, 8 * m, 16 * m, 32 * m, 64 * m, 113 * m},
		headers: []string{
			shopifySignature, "X-Shopify-Triggered-At", "X-Shopify-Topic", shopifyID, "X-Shopify-Event-Id",
			"X-Shopify-Shop-Domain", "X-Shopify-Api-Version",
			shopifyEventsSignature, // never sent: it would make Shopify's library look for other headers
		},
		sign:   signShopify,
		proofs: []string{shopifySignature, shopifyEventsSignature},
		verify: verifyShopify,
	}
}

func signShopify(k *keyring, m Message) ([]string, error) {
	text := appendShopify(make([]byte, 0, room), k.oldest(), m.Body...)
	both := string(appendTime(text, m.CreatedAt))
	return []string{both[:len(text)], both[len(text):], m.Type, m.ID, m.ID, k.option("shop_domain"), k.option("api_version"), ""}, nil
}

func appendShopify(dst []byte, k *key, body ...[]byte) []byte {
	sum := k.sha256.sum(nil, body...)
	return base64.StdEncoding.AppendEncode(dst, sum[:])
}

func verifyShopify(k *keyring, h http.Header, body []byte, _ time.Time) (string, error) {
	name, id := shopifySignature, shopifyID
	if firstOf(h, shopifyEventsSignature) != "" {
		name, id = shopifyEventsSignature, shopifyEventsID
	}
	got := firstOf(h, name)
	if len(got) != base64.StdEncoding.EncodedLen(sha256.Size) {
		return "", malformed(name, "32 bytes in base64")
	}
	for _, key := range k.keys {
		if equal(got, appendShopify(make([]byte, 0, room), key, body)) {
			return firstOf(h, id), nil
		}
	}
	return "", errMismatch
}
