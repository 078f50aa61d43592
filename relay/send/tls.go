package send

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"sync"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// trust is the relay's own authorities and client certificate.
type trust struct {
	tls   *endpoint.TLS         // may be nil
	roots func() *x509.CertPool // nil for the system's alone
}

// SetTLS replaces Network.TLS. Later requests use no connection that was made with another.
func (c *Client) SetTLS(t *endpoint.TLS) {
	if old := c.trust.Load(); old == nil || old.tls != t && (old.tls == nil || t == nil || old.tls.ID != t.ID) {
		c.trust.Store(&trust{t, sync.OnceValue(func() *x509.CertPool { return loadRoots(t) })})
	}
}

func loadRoots(t *endpoint.TLS) *x509.CertPool {
	if t == nil || len(t.CA) == 0 {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	return withCertificates(pool, t.CA)
}

func withCertificates(pool *x509.CertPool, certificates []*x509.Certificate) *x509.CertPool {
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}

// tlsConfig lets an endpoint's own CA and client certificate each replace the relay's.
func (c *Client) tlsConfig(ep *endpoint.Endpoint, host string) *tls.Config {
	own := c.trust.Load()
	config := &tls.Config{ServerName: host, NextProtos: []string{"http/1.1"}}
	if ep.TLS != nil && len(ep.TLS.CA) > 0 {
		config.RootCAs = withCertificates(x509.NewCertPool(), ep.TLS.CA)
	} else {
		config.RootCAs = own.roots()
	}
	identities := []*endpoint.TLS{own.tls, ep.TLS}
	if ep.TenantChosen {
		identities = identities[1:] // a customer could aim the relay's at any host that trusts it
	}
	for _, t := range identities {
		if t != nil && t.Client != nil {
			// From Certificates, crypto/tls would send none in silence where the receiver lists other issuers.
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.Client, nil }
			// Under TLS 1.2, a server that wants one for some paths only asks once it has read the request.
			config.Renegotiation = tls.RenegotiateOnceAsClient
		}
	}
	return config
}

func handshake(ctx context.Context, conn net.Conn, config *tls.Config) (net.Conn, error) {
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, handshakeError{err}
	}
	return secure, nil
}

// handshakeError marks the failures that crypto/tls gives no type.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }
