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
	"golang.org/x/sync/errgroup"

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

func TestSignMatchesTheVectorHoweverTheBodyIsSplit(t *testing.T) {
	s, body := newSigner(t, vectorSecret), []byte(vectorBody)
	for at := range body {
		h := http.Header{}
		require.NoError(t, s.Sign(h, signer.Message{ID: vectorID, Time: vectorTime, Body: [][]byte{body[:at], body[at:]}}))
		require.Equal(t, vectorHeader(), h)
	}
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

func TestSecretOfTheWrongForm(t *testing.T) {
	for _, secret := range []string{
		"", "hunter2-hunter2", secretOf(23), secretOf(65), vectorSecret[len("whsec_"):],
		strings.TrimSuffix(vectorSecret, "="), "whsec_not*base64-not*base64-not*base64",
	} {
		_, err := signer.NewVerifier(signer.Standard, vectorSecret, secret)
		require.EqualError(t, err, "secret 2 of 2 must be whsec_ followed by 24 to 64 bytes in base64: "+
			"make one with `outbox-relay keygen --dialect standard`")
	}
	_, err := signer.NewVerifier(signer.Standard)
	require.ErrorContains(t, err, "keygen")
}

func TestGenerateSecret(t *testing.T) {
	a, err := signer.GenerateSecret(signer.Standard)
	require.NoError(t, err)
	b, err := signer.GenerateSecret(signer.Standard)
	require.NoError(t, err)
	require.NotEqual(t, a, b)
	newSigner(t, a, b+"\n")

	_, err = signer.GenerateSecret("other")
	require.Error(t, err)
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

func TestConcurrentUse(t *testing.T) {
	s, v := newSigner(t, vectorSecret), newVerifier(t, vectorSecret)
	var group errgroup.Group
	for size := range 500 {
		group.Go(func() error {
			h, body := http.Header{}, make([]byte, size)
			if err := s.Sign(h, signer.Message{ID: vectorID, Time: time.Now(), Body: [][]byte{body}}); err != nil {
				return err
			}
			_, err := v.Verify(h, body)
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func FuzzVerify(f *testing.F) {
	f.Add(vectorID, "1767225605", vectorSignature)
	f.Add("", "+1767225605", "v1, v1a,, \t")
	v := newVerifier(f, vectorSecret)
	f.Fuzz(func(t *testing.T, id, timestamp, signature string) {
		h := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature}}
		if _, err := v.VerifyAt(h, []byte(vectorBody), vectorTime); err == nil {
			require.Equal(t, vectorID+" 1767225605", id+" "+timestamp)
			require.Contains(t, signature, vectorSignature)
		}
	})
}

func BenchmarkSign(b *testing.B) {
	s, h := newSigner(b, vectorSecret), http.Header{}
	m := signer.Message{ID: vectorID, Time: vectorTime, Body: [][]byte{make([]byte, 500)}}
	b.ReportAllocs()
	for b.Loop() {
		_ = s.Sign(h, m)
	}
}

func BenchmarkVerify(b *testing.B) {
	v, h, body := newVerifier(b, vectorSecret), vectorHeader(), []byte(vectorBody)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = v.VerifyAt(h, body, vectorTime)
	}
}
