package listen

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/outbox-relay/outbox-relay/signer"
)

// parts are those of a request's HMAC. They are taken apart here because
// package signer, rightly, can't be made to use a wrong key.
type parts struct {
	signatures string // the header's value
	timestamp  string
	prefix     string // what is signed before the body
	reading    string // how the secret becomes the key
	encoding   string
}

func signedParts(d signer.Dialect, h http.Header) parts {
	switch d {
	case signer.Standard, signer.GitLab, signer.Svix:
		family := "Webhook-"
		if d == signer.Svix && h.Get("Svix-Signature") != "" {
			family = "Svix-"
		}
		timestamp := h.Get(family + "Timestamp")
		return parts{h.Get(family + "Signature"), timestamp, h.Get(family+"Id") + "." + timestamp + ".", fromBase64, inBase64}
	case signer.Stripe:
		signatures := h.Get("Stripe-Signature")
		_, timestamp, _ := strings.Cut(signatures, "t=")
		timestamp, _, _ = strings.Cut(timestamp, ",")
		return parts{signatures, timestamp, timestamp + ".", asText, inHex}
	case signer.Slack:
		timestamp := h.Get("X-Slack-Request-Timestamp")
		return parts{h.Get("X-Slack-Signature"), timestamp, "v0:" + timestamp + ":", asText, inHex}
	case signer.GitHub:
		return parts{signatures: h.Get("X-Hub-Signature-256"), reading: asText, encoding: inHex}
	case signer.Shopify:
		return parts{signatures: cmp.Or(h.Get("Shopify-Hmac-Sha256"), h.Get("X-Shopify-Hmac-Sha256")), reading: asText, encoding: inBase64}
	}
	return parts{}
}

// The right readings and encodings.
const (
	asText     = "the secret's whole text"
	fromBase64 = "the secret decoded from base64"
	inHex      = "lower-case hex"
	inBase64   = "base64"
)

type variant struct{ name, value string }

// readings lists the keys that senders make of a secret.
func readings(secret string) []variant {
	bare := strings.TrimPrefix(secret, "whsec_")
	keys := []variant{
		{asText, secret},
		{"the secret's text without whsec_", bare},
		{"the secret with a line break after it", secret + "\n"},
		{"the secret with a CRLF line break after it", secret + "\r\n"},
		{"the secret in double quotes", `"` + secret + `"`},
		{"the secret in single quotes", "'" + secret + "'"},
		{"the secret encoded in base64", base64.StdEncoding.EncodeToString([]byte(secret))},
	}
	if key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(bare, "=")); err == nil {
		keys = append(keys, variant{fromBase64, string(key)})
	}
	if key, err := hex.DecodeString(bare); err == nil {
		keys = append(keys, variant{"the secret decoded from hex", string(key)})
	}
	return keys
}

// encodingIn names the encoding in which a header holds the digest, or returns "".
func encodingIn(header string, digest []byte) string {
	text := hex.EncodeToString(digest)
	for _, encoding := range []variant{
		{inHex, text},
		{inBase64, base64.StdEncoding.EncodeToString(digest)},
		{"upper-case hex", strings.ToUpper(text)},
		{"URL-safe or unpadded base64", base64.RawURLEncoding.EncodeToString(digest)},
		{"unpadded base64", base64.RawStdEncoding.EncodeToString(digest)},
		{"hex and then base64", base64.StdEncoding.EncodeToString([]byte(text))},
	} {
		if strings.Contains(header, encoding.value) {
			return encoding.name
		}
	}
	return ""
}

// explainHMAC looks for the signature among those that a sender's mistakes would give.
func explainHMAC(c signer.Config, req request) []cause {
	p := signedParts(c.Dialect, req.header)
	for _, secret := range c.Secrets {
		for _, key := range readings(secret) {
			for _, prefix := range []string{p.prefix, ""} {
				mac := hmac.New(sha256.New, []byte(key.value))
				mac.Write([]byte(prefix))
				mac.Write(req.body)
				if encoding := encodingIn(p.signatures, mac.Sum(nil)); encoding != "" {
					return p.differences(c.Dialect, parts{prefix: prefix, reading: key.name, encoding: encoding})
				}
			}
		}
	}
	return nil
}

func (p parts) differences(d signer.Dialect, used parts) (causes []cause) {
	if used.reading != p.reading {
		causes = causef("secret", "the sender's key is %s, but the %s dialect's is %s", used.reading, d, p.reading)
	}
	if used.prefix != p.prefix {
		causes = append(causes, causef("signature", "the sender signed the body alone, but the %s dialect signs %.200q before it", d, p.prefix)...)
	}
	if used.encoding != p.encoding {
		causes = append(causes, causef("signature", "the HMAC is written in %s, but the %s dialect writes it in %s", used.encoding, d, p.encoding)...)
	}
	if causes == nil {
		return causef("signature", "the HMAC is right, but the text around it is not in the %s dialect's form", d)
	}
	return causes
}
