package endpoint

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// maxPEM is the most bytes of certificates or key in one setting.
const maxPEM = 64 << 10

// TLS is a custom CA, a client certificate, or both.
type TLS struct {
	CA     []*x509.Certificate
	Client *tls.Certificate
	// ID is the same for the same certificates, and differs otherwise.
	ID string
}

// ParseTLS reads the settings ca, client-cert and client-key. It returns nil if all are empty.
func ParseTLS(ca, cert, key string) (*TLS, Problems) {
	if ca == "" && cert == "" && key == "" {
		return nil, nil
	}
	var problems Problems
	authorities, err := parseCertificates(ca)
	problems.add("ca", err)
	chain, err := parseCertificates(cert)
	problems.add("client-cert", err)
	t := &TLS{CA: authorities}
	switch {
	case cert == "" && key != "":
		problems.add("client-cert", errors.New("is required beside the client key: give the key's certificate"))
	case cert != "" && err == nil:
		t.Client, err = parseKeyPair(cert, key)
		problems.add("client-key", err)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	id := sha256.New()
	for _, list := range [][]*x509.Certificate{authorities, chain} {
		for _, c := range list {
			id.Write(c.Raw)
		}
		id.Write([]byte{0}) // no certificate starts so
	}
	t.ID = hex.EncodeToString(id.Sum(nil)[:24])
	return t, nil
}

// pemBytes restores line breaks that were written out as \n, as one-line variables often have them.
func pemBytes(text string) []byte {
	return []byte(strings.ReplaceAll(text, `\n`, "\n"))
}

func parseCertificates(text string) (certificates []*x509.Certificate, err error) {
	if len(text) > maxPEM {
		return nil, tooLong(text, maxPEM)
	}
	for block, rest := pem.Decode(pemBytes(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		c, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d is not valid (%w): export it again", len(certificates)+1, err)
		}
		certificates = append(certificates, c)
	}
	// pem.Decode passes over a damaged block in silence.
	if text != "" && len(certificates) != max(strings.Count(text, "-----BEGIN CERTIFICATE-----"), 1) {
		return nil, errors.New("is not whole certificates in PEM: give the file's content, from -----BEGIN CERTIFICATE----- on, and not its path")
	}
	return certificates, nil
}

// parseKeyPair passes on none of crypto/tls's errors, which may quote the input.
func parseKeyPair(cert, key string) (*tls.Certificate, error) {
	switch {
	case key == "":
		return nil, errors.New("is required beside the client certificate: give its private key")
	case len(key) > maxPEM:
		return nil, tooLong(key, maxPEM)
	case strings.Contains(key, "ENCRYPTED PRIVATE KEY"), strings.Contains(key, "Proc-Type: 4,ENCRYPTED"):
		return nil, errors.New("has a passphrase: remove it with `openssl pkey -in key.pem`")
	}
	pair, err := tls.X509KeyPair(pemBytes(cert), pemBytes(key))
	if err != nil {
		return nil, errors.New("is not the client certificate's private key in PEM: check that the two belong together, and that the client's own certificate is first in its chain")
	}
	return &pair, nil
}

// Masked describes the three settings in a form that is safe to show. t may be nil.
func (t *TLS) Masked() (ca, cert, key string) {
	if t == nil {
		return "", "", ""
	}
	if len(t.CA) > 0 {
		ca = describeCertificate(t.CA[0])
	}
	if len(t.CA) > 1 {
		ca += fmt.Sprintf(", and %d more", len(t.CA)-1)
	}
	if t.Client != nil {
		leaf, _ := x509.ParseCertificate(t.Client.Certificate[0]) // ParseTLS has checked it
		cert, key = describeCertificate(leaf), hidden
	}
	return ca, cert, key
}

func describeCertificate(c *x509.Certificate) string {
	return fmt.Sprintf("%.100q until %s", c.Subject, c.NotAfter.UTC().Format("2006-01-02"))
}

func (e *Endpoint) setTLS(s Settings) (problems Problems) {
	e.TLS, problems = ParseTLS(s.CA, s.ClientCert, s.ClientKey)
	if e.TLS != nil && e.URL != nil && e.URL.Scheme != "https" {
		problems.add("url", errors.New("starts with http://, so the CA or client certificate would not be used: change it to https://"))
	}
	return problems
}
