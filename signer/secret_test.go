package signer_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/outbox-relay/outbox-relay/signer"
)

func generate(t *testing.T, d signer.Dialect) string {
	secret, err := signer.GenerateSecret(d)
	require.NoError(t, err)
	return secret
}

// signed returns the headers of the body "{}", signed now.
func signed(t *testing.T, c signer.Config) http.Header {
	s, err := c.NewSigner()
	require.NoError(t, err)
	h := http.Header{}
	require.NoError(t, s.Sign(h, signer.Message{ID: "a", Type: "b", Body: [][]byte{[]byte("{}")}}))
	return h
}

func verify(t *testing.T, c signer.Config, h http.Header) error {
	v, err := c.NewVerifier()
	require.NoError(t, err)
	_, err = v.Verify(h, []byte("{}"))
	return err
}

func with(d signer.Dialect, secrets ...string) signer.Config {
	return signer.Config{Dialect: d, Secrets: secrets}
}

func TestRotation(t *testing.T) {
	for _, d := range signer.Dialects() {
		old, next := generate(t, d), generate(t, d)
		during, after := signed(t, with(d, next, old)), signed(t, with(d, next+"\r\n"))

		require.NoError(t, verify(t, with(d, old), during), d)
		require.Equal(t, d.SignsWithEverySecret(), verify(t, with(d, next), during) == nil, d)
		require.NoError(t, verify(t, with(d, next, old), during), d)
		require.NoError(t, verify(t, with(d, old, next), after), d)
		require.ErrorIs(t, verify(t, with(d, old), after), signer.ErrMismatch, d)
	}
}

func TestRotationFromASecretToAKeyPair(t *testing.T) {
	for _, d := range []signer.Dialect{signer.Standard, signer.Svix} {
		private, public, err := signer.GenerateKeyPair(d)
		require.NoError(t, err)
		h := signed(t, with(d, private, vectorSecret))
		require.NoError(t, verify(t, with(d, vectorSecret), h))
		require.NoError(t, verify(t, with(d, public), h))
		require.ErrorIs(t, verify(t, with(d, vectorPublic), h), signer.ErrMismatch)
		require.ErrorContains(t, verify(t, with(d, vectorSecret), signed(t, with(d, private))), "a whpk_ key")
	}
	_, _, err := signer.GenerateKeyPair(signer.GitLab)
	require.ErrorContains(t, err, "no Ed25519")
}

func TestV2aSignatureServesOneEndpoint(t *testing.T) {
	other := with(signer.Standard, vectorPrivate)
	other.Options = signer.Options{signer.OptionEndpointID: "other"}
	err := verify(t, with(signer.Standard, vectorPublic), signed(t, other))
	require.ErrorIs(t, err, signer.ErrMismatch)
	require.ErrorContains(t, err, "endpoint_id")
}

func TestPrivateKeyAsSvixWritesIt(t *testing.T) {
	seed, _ := base64.StdEncoding.DecodeString(vectorPrivate[len("whsk_"):])
	public, _ := base64.StdEncoding.DecodeString(vectorPublic[len("whpk_"):])
	join := func(second []byte) string {
		return "whsk_" + base64.StdEncoding.EncodeToString([]byte(string(seed)+string(second)))
	}
	h := signed(t, with(signer.Svix, join(public)))
	require.Regexp(t, "^v1a,", h.Get("Svix-Signature"))
	require.NoError(t, verify(t, with(signer.Svix, vectorPublic), h))

	_, err := signer.NewSigner(signer.Svix, join(seed))
	require.Error(t, err, "the halves are not a pair")
}

func TestLongestSecretThatSvixAllows(t *testing.T) {
	c := with(signer.Svix, secretOf(75))
	require.NoError(t, verify(t, c, signed(t, c)))
}

func TestSecretOfTheWrongForm(t *testing.T) {
	for d, secrets := range map[signer.Dialect][]string{
		signer.Standard: {
			"hunter2", secretOf(23), secretOf(65), vectorSecret[len("whsec_"):], strings.TrimSuffix(vectorSecret, "="),
			"whsec_hunter2*hunter2*hunter2*hunter2*", "whsk_AAAA", vectorPublic,
		},
		signer.Svix:        {"hunter2", secretOf(76)},
		signer.GitLab:      {"hunter2", secretOf(24), secretOf(33), vectorPrivate},
		signer.GitLabToken: {"hunter2\r\nA: b", vectorPrivate},
		signer.Stripe:      {"sk_test_hunter2", "whsec_", "whsec_hunter2\nwhsec_b"},
		signer.GitHub:      {"hunter2\xff", vectorPublic},
		signer.Slack:       {"hunter2\x00"},
		signer.Shopify:     {" \n"},
	} {
		for _, secret := range append(secrets, "") {
			_, err := signer.NewSigner(d, generate(t, d), secret)
			require.Error(t, err, "%s %q", d, secret)
			require.Regexp(t, "^secret 2 of 2 .*: make one with `outbox-relay keygen --dialect "+string(d)+"`$", err.Error())
			require.NotContains(t, err.Error(), "hunter2")
		}
		_, err := signer.NewVerifier(d)
		require.ErrorContains(t, err, "the secret must be")
	}
	_, err := signer.GenerateSecret("other")
	require.Error(t, err)
}

func TestConcurrentUse(t *testing.T) {
	eachVector(t, func(t *testing.T, vec vector) {
		s, v := vec.signer(t), vec.verifier(t)
		var group errgroup.Group
		for size := range 100 {
			group.Go(func() error {
				h, body := http.Header{}, make([]byte, size)
				if err := s.Sign(h, signer.Message{ID: vectorID, Body: [][]byte{body}}); err != nil {
					return err
				}
				_, err := v.Verify(h, body)
				return err
			})
		}
		require.NoError(t, group.Wait())
	})
}
