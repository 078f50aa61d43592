package conformance

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

// Each vendor gets its cheapest call, and is set up outside the loop where it can be.
// Our verifier also finds the delivery id, which for Stripe and Slack is in the body.

const benchID = "0b9f6c1e-5d2a-4e7b-9c34-7a1f2e8d6b50"

// contest is a signed webhook of an exact size, and our side of the comparison.
type contest struct {
	webhook
	signer   *signer.Signer
	verifier *signer.Verifier
}

func (c contest) sign() error {
	return c.signer.Sign(c.header, signer.Message{ID: benchID, Type: "order.paid", Body: [][]byte{c.body}})
}

func (c contest) verify() error {
	_, err := c.verifier.Verify(c.header, c.body)
	return err
}

// The bodies, around their payload. Slack itself puts the id after the event; the relay puts it first.
var (
	plainBody     = [2]string{`{"data":`, `}`}
	stripeBody    = [2]string{`{"id":"` + benchID + `","object":"event","data":{"object":`, `}}`}
	slackBody     = [2]string{`{"type":"event_callback","event_id":"` + benchID + `","event":`, `}`}
	slackLastBody = [2]string{`{"event":`, `,"type":"event_callback","event_id":"` + benchID + `"}`}
)

func compare(b *testing.B, name string, d signer.Dialect, around [2]string, ours, vendor func(contest) error) {
	for _, size := range []int{500, 20_000} {
		body := []byte(around[0] + padded(size-150))
		body = append(append(body, bytes.Repeat([]byte(" "), size-len(body)-len(around[1]))...), around[1]...)
		c := contest{webhook: webhook{http.Header{"Content-Type": {"application/json"}}, body}}
		var err error
		c.signer, err = signer.NewSigner(d, harness.Secret)
		require.NoError(b, err)
		c.verifier, err = signer.NewVerifier(d, harness.Secret)
		require.NoError(b, err)
		run := func(by string, work func(contest) error) {
			b.Run(fmt.Sprintf("case=%s/bytes=%d/by=%s", name, len(body), by), func(b *testing.B) {
				require.NoError(b, c.sign())
				b.ReportAllocs()
				for b.Loop() {
					if err := work(c); err != nil {
						b.Fatal(err)
					}
				}
				require.NoError(b, c.verify())
			})
		}
		run("vendor", vendor)
		run("signer", ours)
	}
}

func newStandardWebhook(b *testing.B) *standardwebhooks.Webhook {
	standard, err := standardwebhooks.NewWebhook(harness.Secret)
	require.NoError(b, err)
	return standard
}

func BenchmarkSign(b *testing.B) {
	standard := newStandardWebhook(b)
	compare(b, "standard", signer.Standard, plainBody, contest.sign, func(c contest) error {
		now := time.Now()
		signature, err := standard.Sign(benchID, now, c.body)
		c.header.Set("Webhook-Id", benchID)
		c.header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
		c.header.Set("Webhook-Signature", signature)
		return err
	})
	compare(b, "stripe", signer.Stripe, stripeBody, contest.sign, func(c contest) error {
		now := time.Now()
		signature := stripewebhook.ComputeSignature(now, c.body, harness.Secret)
		c.header.Set("Stripe-Signature", "t="+strconv.FormatInt(now.Unix(), 10)+",v1="+hex.EncodeToString(signature))
		return nil
	})
}

func BenchmarkVerify(b *testing.B) {
	standard, key := newStandardWebhook(b), []byte(harness.Secret)
	compare(b, "standard", signer.Standard, plainBody, contest.verify, func(c contest) error {
		return standard.Verify(c.body, c.header)
	})
	stripeGo := func(c contest) error {
		return stripewebhook.ValidatePayload(c.body, c.header.Get("Stripe-Signature"), harness.Secret)
	}
	compare(b, "stripe", signer.Stripe, stripeBody, contest.verify, stripeGo)
	compare(b, "stripe-raw", signer.Stripe, plainBody, contest.verify, stripeGo)
	slackGo := func(c contest) error { return verifyWithSlackGo(harness.Secret, c.webhook) }
	compare(b, "slack", signer.Slack, slackBody, contest.verify, slackGo)
	compare(b, "slack-raw", signer.Slack, plainBody, contest.verify, slackGo)
	compare(b, "slack-id-last", signer.Slack, slackLastBody, contest.verify, slackGo)
	compare(b, "github", signer.GitHub, plainBody, contest.verify, func(c contest) error {
		return github.ValidateSignature(c.header.Get(github.SHA256SignatureHeader), c.body, key)
	})

	request := func(c contest) *http.Request {
		return &http.Request{Header: c.header, Body: io.NopCloser(bytes.NewReader(c.body)), ContentLength: int64(len(c.body))}
	}
	compare(b, "github-request", signer.GitHub, plainBody, func(c contest) error {
		_, _, err := c.verifier.VerifyRequest(request(c))
		return err
	}, func(c contest) error {
		_, err := github.ValidatePayload(request(c), key)
		return err
	})
}
