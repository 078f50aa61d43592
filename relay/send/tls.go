package send

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

func (n Network) loadRoots() *x509.CertPool {
	if n.TLS == nil || len(n.TLS.CA) == 0 {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	return withCertificates(pool, n.TLS.CA)
}

func withCertificates(pool *x509.CertPool, certificates []*x509.Certificate) *x509.CertPool {
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}

// tlsConfig lets an endpoint's own CA and client certificate each replace the relay's.
func (c *Client) tlsConfig(ep *endpoint.Endpoint, host string) *tls.Config {
	config := &tls.Config{ServerName: host, NextProtos: []string{"http/1.1"}}
	if ep.TLS != nil && len(ep.TLS.CA) > 0 {
		config.RootCAs = withCertificates(x509.NewCertPool(), ep.TLS.CA)
	} else {
		config.RootCAs = c.roots()
	}
	for _, t := range []*endpoint.TLS{c.network.TLS, ep.TLS} {
		if t != nil && t.Client != nil {
			// From Certificates, crypto/tls would send none in silence where the receiver lists other issuers.
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.Client, nil }
		}
	}
	return config
}

func handshake(ctx context.Context, conn net.Conn, config *tls.Config) (net.Conn, error) {
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}
