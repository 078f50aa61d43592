package send

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/testcert"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

func TestEachEndpointUsesOnlyItsOwnCertificates(t *testing.T) {
	id, relay, ann, bob := testcert.New(t, "receiver.test"), testcert.New(t, "relay"), testcert.New(t, "ann"), testcert.New(t, "bob")
	type visit struct{ client, peer, host string }
	visits := make(chan visit, 1)
	url := named(id.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		visits <- visit{r.TLS.PeerCertificates[0].Subject.CommonName, r.RemoteAddr, r.Host}
	}, relay, ann, bob).URL)
	common, _ := endpoint.ParseTLS(id.Cert, relay.Cert, relay.Key)

	for _, stored := range []bool{false, true} {
		c, peers := clientOn(t, Network{Allow: loopback, TLS: common}), map[string]bool{}
		for range 2 {
			for client, s := range map[string]endpoint.Settings{
				"relay": {URL: url},
				"ann":   {URL: url, ClientCert: ann.Cert, ClientKey: ann.Key},
				"bob":   {URL: url, ClientCert: bob.Cert, ClientKey: bob.Key, CA: id.Cert},
			} {
				require.Empty(t, sendTo(t, c, stored, s).Error)
				v := await(t, visits)
				require.Equal(t, visit{client, v.peer, strings.TrimPrefix(url, "https://")}, v)
				peers[v.peer] = true
			}
		}
		require.Len(t, peers, 3, "each keeps its connection")
		require.Contains(t, sendTo(t, c, stored, endpoint.Settings{URL: url, CA: ann.Cert}).Error, "unknown authority")
	}
}

func TestOneEndpointsCAIsNotTrustedForAnother(t *testing.T) {
	id := testcert.New(t, "receiver.test")
	url := named(id.Serve(t, func(http.ResponseWriter, *http.Request) {}).URL)
	c := clientOn(t, Network{Allow: loopback})
	require.Empty(t, sendTo(t, c, true, endpoint.Settings{URL: url, CA: id.Cert}).Error)
	require.Contains(t, sendTo(t, c, true, endpoint.Settings{URL: url}).Error, "OUTBOX_CA_FILE")
	other := strings.Replace(url, "receiver.", "other.", 1)
	require.Contains(t, sendTo(t, c, true, endpoint.Settings{URL: other, CA: id.Cert}).Error, "not other.test")
}

func TestReceiverWithOnlyAnOldVersionFailsInTLS(t *testing.T) {
	addr := serveWire(t, func(_ int, w wire) {
		_, _ = w.in.Peek(1)
		w.write("\x16\x03\x01\x00\x2a\x02\x00\x00\x26\x03\x01" + strings.Repeat("r", 32) + "\x00\x00\x2f\x00") // a TLS 1.0 ServerHello
		w.awaitHangUp()
	})
	result := newSender(t, endpoint.Settings{URL: "https://" + addr}).send(testEvent())
	require.Contains(t, result.Error, "protocol version")
	require.Equal(t, string(signer.FailedTLS), result.Cause)
}
