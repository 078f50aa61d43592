package send

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

// maxError bounds an error's text, which may quote a malformed response.
const maxError = 512

const proxyAdvice = ": check the proxy, and HTTP_PROXY, HTTPS_PROXY and NO_PROXY"

// explain says why no answer came, and what to check where the cause hints at it.
func explain(ctx context.Context, x *exchange, ep *endpoint.Endpoint, err error) Result {
	if ctx.Err() != nil {
		return Result{Error: "the relay cancelled the request before an answer came"}
	}
	if !time.Now().Before(x.deadline) {
		text := "timeout: no answer within " + endpoint.FormatDuration(ep.Timeout)
		if errors.As(err, new(proxyError)) {
			text += ", from the proxy" + proxyAdvice
		}
		return Result{Error: text, Cause: string(signer.FailedTimeout)}
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return Result{Error: refused.Error(), Cause: string(signer.FailedConnection)}
	}
	cause, advice := classify(err, x.path)
	// Masking comes first, as the limit could cut a secret in two.
	return Result{Error: storable(ep.Mask(err.Error(), false), maxError) + advice, Cause: string(cause)}
}

func classify(err error, p path) (cause signer.Failure, advice string) {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
		network     *net.OpError
		proxy       proxyError
	)
	switch {
	case errors.As(err, &proxy):
		return signer.FailedConnection, proxyAdvice + p.pinningAdvice()
	case errors.As(err, &lookup):
		return signer.FailedConnection, ": check the host in the endpoint's URL, and DNS" + p.pinningAdvice()
	case errors.As(err, &certificate):
		return signer.FailedTLS, ": check the receiver's certificate, or give a private CA in OUTBOX_CA_FILE or the endpoint's ca setting"
	case errors.As(err, &notTLS):
		return signer.FailedTLS, ": check whether the endpoint's URL should start with http://"
	case errors.Is(err, syscall.ECONNREFUSED):
		return signer.FailedConnection, ": check that the receiver is running on that port"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return signer.FailedConnection, ": the receiver closed the connection without answering"
	case errors.As(err, &network) && network.Op == "remote error": // how crypto/tls reports an alert
		if strings.Contains(network.Err.Error(), "certificate") {
			advice = ": check the client certificate, which the receiver asks for"
		}
		return signer.FailedTLS, advice
	case network != nil && network.Op != "local error": // that is how crypto/tls reports an alert of its own
		return signer.FailedConnection, ""
	case network != nil || errors.As(err, new(handshakeError)):
		return signer.FailedTLS, ""
	}
	return "", ""
}

func (p path) pinningAdvice() string {
	if !p.pinned {
		return ""
	}
	return "; if the proxy must be given names, and itself refuses internal addresses, set OUTBOX_PROXY_GUARDS=true"
}
