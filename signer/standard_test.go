package signer_test

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	vectorID        = "0b9f6c1e-5d2a-4e7b-9c34-7a1f2e8d6b50"
	vectorBody      = `{"type":"order.paid","timestamp":"2026-01-01T00:00:00Z","data":{"total": 12.50, "city": "Köln"}}`
	vectorSecret    = "whsec_b3V0Ym94LXJlbGF5LXRlc3Qta2V5LTAxMjM0NTY3ODk="
	vectorSignature = "v1,9+Gx8ey+zl44PIQBdq61wlgIETEKS/d8dD1LVgt9y9s="
)

var vectorTime = time.Unix(1767225605, 0)

func vectorHeader() http.Header {
	return http.Header{
		"Webhook-Id":        {vectorID},
		"Webhook-Timestamp": {"1767225605"},
		"Webhook-Signature": {vectorSignature},
	}
}

func secretOf(size int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{byte(size)}, size))
}

func newSigner(t testing.TB, secrets ...string) *signer.Signer {
	t.Helper()
	s, err := signer.NewSigner(signer.Standard, secrets...)
	require.NoError(t, err)
	return s
}

func newVerifier(t testing.TB, secrets ...string) *signer.Verifier {
	t.Helper()
	v, err := signer.NewVerifier(signer.Standard, secrets...)
	require.NoError(t, err)
	return v
}

func TestAgreesWithTheReferenceLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	secrets := []string{secretOf(24), secretOf(64)}
	s, v := newSigner(t, secrets...), newVerifier(t, secrets...)
	for size := range 300 {
		id, body, now := strings.Repeat("a", size+1), make([]byte, size*7), time.Now()
		_, _ = random.Read(body)
		h := http.Header{}
		require.NoError(t, s.Sign(h, signer.Message{ID: id, Time: now, Body: [][]byte{body}}))

		for _, secret := range secrets {
			reference, err := standardwebhooks.NewWebhook(secret)
			require.NoError(t, err)
			require.NoError(t, reference.Verify(body, h))

			signature, err := reference.Sign(id, now, body)
			require.NoError(t, err)
			theirs := h.Clone()
			theirs.Set("webhook-signature", signature)
			got, err := v.Verify(theirs, body)
			require.NoError(t, err)
			require.Equal(t, id, got)
		}
	}
}

func TestVerifySaysWhichCheckFailed(t *testing.T) {
	for name, tc := range map[string]struct {
		header, value, extraBody string
		later                    time.Duration
		want                     error
	}{
		"genuine":            {},
		"oldest allowed":     {later: 300 * time.Second},
		"newest allowed":     {later: -300 * time.Second},
		"among others":       {header: "webhook-signature", value: "v1a,AAAA  junk v1,! " + vectorSignature},
		"too old":            {later: 301 * time.Second, want: signer.ErrTooOld},
		"too new":            {later: -301 * time.Second, want: signer.ErrTooNew},
		"other body":         {extraBody: "\n", want: signer.ErrMismatch},
		"other id":           {header: "webhook-id", value: "x", want: signer.ErrMismatch},
		"other time":         {header: "webhook-timestamp", value: "1767225606", want: signer.ErrMismatch},
		"empty signature":    {header: "webhook-signature", value: "v1,", want: signer.ErrMismatch},
		"short signature":    {header: "webhook-signature", value: vectorSignature[:20], want: signer.ErrMismatch},
		"dot in the id":      {header: "webhook-id", value: "a.b", want: signer.ErrMalformedHeader},
		"no id":              {header: "webhook-id", want: signer.ErrMissingHeader},
		"no time":            {header: "webhook-timestamp", want: signer.ErrMissingHeader},
		"no signature":       {header: "webhook-signature", want: signer.ErrMissingHeader},
		"unknown scheme":     {header: "webhook-signature", value: "v9" + vectorSignature[2:], want: signer.ErrMalformedHeader},
		"negative time":      {header: "webhook-timestamp", value: "-1", want: signer.ErrMalformedHeader},
		"twenty-digit time":  {header: "webhook-timestamp", value: strings.Repeat("9", 20), want: signer.ErrMalformedHeader},
		"time with fraction": {header: "webhook-timestamp", value: "1767225605.0", want: signer.ErrMalformedHeader},
	} {
		t.Run(name, func(t *testing.T) {
			h := vectorHeader()
			h.Set(tc.header, tc.value)
			id, err := newVerifier(t, secretOf(32), vectorSecret).VerifyAt(h, []byte(vectorBody+tc.extraBody), vectorTime.Add(tc.later))
			require.ErrorIs(t, err, tc.want)
			require.Equal(t, err == nil, id == vectorID)
		})
	}
}

func TestSignRefusesAnIDThatWouldNotVerify(t *testing.T) {
	for _, id := range []string{"", "a.b", "a\r\nb", " a", "a ", "é", "a\x00"} {
		h := http.Header{}
		require.Error(t, newSigner(t, vectorSecret).Sign(h, signer.Message{ID: id}), "%q", id)
		require.Empty(t, h)
	}
}

func TestParseDialect(t *testing.T) {
	d, err := signer.ParseDialect(" Standard\n")
	require.NoError(t, err)
	require.Equal(t, signer.Standard, d)
	require.True(t, d.Sets("WEBHOOK-signature"))
	require.False(t, d.Sets("traceparent"))

	_, err = signer.ParseDialect("standart")
	require.ErrorContains(t, err, `"standard"`)
}
