// Package testcert makes certificates for tests.
package testcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Identity is a certificate that is its own authority, with its key, both in PEM.
type Identity struct{ Cert, Key string }

// New makes an identity that is valid for this name and for 127.0.0.1, as a server or a client.
func New(t testing.TB, name string) Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return Identity{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

// Serve runs a handler over TLS on loopback until the test ends. If clients are given, it admits only those.
func (id Identity) Serve(t testing.TB, handler http.HandlerFunc, clients ...Identity) *httptest.Server {
	pair, err := tls.X509KeyPair([]byte(id.Cert), []byte(id.Key))
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}, ClientCAs: x509.NewCertPool()}
	for _, client := range clients {
		server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
		require.True(t, server.TLS.ClientCAs.AppendCertsFromPEM([]byte(client.Cert)))
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}
