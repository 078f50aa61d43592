package send

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// maxError bounds an error's text, which may quote a malformed response.
const maxError = 512

// explain says why no answer came, and what to check where the cause hints at it.
func explain(ctx context.Context, x *exchange, ep *endpoint.Endpoint, err error) string {
	if ctx.Err() != nil {
		return "the relay cancelled the request before an answer came"
	}
	if !time.Now().Before(x.deadline) {
		return "timeout: no answer within " + endpoint.FormatDuration(ep.Timeout)
	}
	// Masking comes first, as the limit could cut a secret in two.
	return storable(ep.Mask(err.Error(), false), maxError) + advice(err)
}

func advice(err error) string {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
	)
	switch {
	case errors.As(err, &lookup):
		return ": check the host in the endpoint's URL, and DNS"
	case errors.As(err, &certificate):
		return ": check the receiver's certificate, or name a private CA's file in SSL_CERT_FILE"
	case errors.As(err, &notTLS):
		return ": check whether the endpoint's URL should start with http://"
	case errors.Is(err, syscall.ECONNREFUSED):
		return ": check that the receiver is running on that port"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ": the receiver closed the connection without answering"
	}
	return ""
}
