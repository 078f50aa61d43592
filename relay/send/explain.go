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
	"github.com/outbox-relay/outbox-relay/signer"
)

// maxError bounds an error's text, which may quote a malformed response.
const maxError = 512

// explain says why no answer came, and what to check where the cause hints at it.
func explain(ctx context.Context, x *exchange, ep *endpoint.Endpoint, err error) Result {
	if ctx.Err() != nil {
		return Result{Error: "the relay cancelled the request before an answer came"}
	}
	if !time.Now().Before(x.deadline) {
		return Result{Error: "timeout: no answer within " + endpoint.FormatDuration(ep.Timeout), Cause: string(signer.FailedTimeout)}
	}
	cause, advice := classify(err)
	// Masking comes first, as the limit could cut a secret in two.
	return Result{Error: storable(ep.Mask(err.Error(), false), maxError) + advice, Cause: string(cause)}
}

func classify(err error) (cause signer.Failure, advice string) {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
		network     *net.OpError
	)
	switch {
	case errors.As(err, &lookup):
		return signer.FailedConnection, ": check the host in the endpoint's URL, and DNS"
	case errors.As(err, &certificate):
		return signer.FailedTLS, ": check the receiver's certificate, or name a private CA's file in SSL_CERT_FILE"
	case errors.As(err, &notTLS):
		return signer.FailedTLS, ": check whether the endpoint's URL should start with http://"
	case errors.Is(err, syscall.ECONNREFUSED):
		return signer.FailedConnection, ": check that the receiver is running on that port"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return signer.FailedConnection, ": the receiver closed the connection without answering"
	case errors.As(err, &network) && network.Op == "remote error": // how crypto/tls reports an alert
		return signer.FailedTLS, ""
	case network != nil, errors.Is(err, errRewinds):
		return signer.FailedConnection, ""
	}
	return "", ""
}
