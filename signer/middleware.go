package signer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// DefaultMaxBody holds a payload of 25 MiB, the most that GitHub or
// outbox-relay sends, and its envelope. Set [Config.MaxBody] to allow less.
const DefaultMaxBody = 26 << 20

// maxPresized bounds the memory that a Content-Length can claim before its bytes arrive.
const maxPresized = 64 << 10

// The errors that VerifyRequest adds to those of Verify.
var (
	ErrBodyTooLarge   = errors.New("body too large")
	ErrBodyUnreadable = errors.New("can't read the body")
)

// VerifyRequest reads a request's body, up to the limit, and verifies it. It
// leaves the same bytes in r.Body, to be read again.
func (v *Verifier) VerifyRequest(r *http.Request) (id string, body []byte, err error) {
	if err := v.requireProof(r.Header); err != nil {
		return "", nil, err
	}
	if body, err = v.readBody(r); err != nil {
		return "", nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if id, err = v.Verify(r.Header, body); err != nil {
		return "", nil, err
	}
	return id, body, nil
}

func (v *Verifier) readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > v.maxBody {
		return nil, tooLarge(v.maxBody)
	}
	if r.Body == nil {
		return nil, nil
	}
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), maxPresized)) + bytes.MinRead)
	_, err := body.ReadFrom(http.MaxBytesReader(nil, r.Body, v.maxBody))
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(limit.Limit)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBodyUnreadable, err)
	}
	if body.Len() == 0 && r.ContentLength > 0 {
		return nil, fmt.Errorf("%w: it has been read already, so verify before anything parses it", ErrBodyUnreadable)
	}
	return body.Bytes(), nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: the receiver's limit is %d bytes", ErrBodyTooLarge, limit)
}

// Middleware passes only verified requests to next, which can read the raw body
// and call [DeliveryID]. It answers the others with the error's text and 401,
// or 413 or 400 for a body that is too large or unreadable. It also answers a
// [Verifier.Challenge]. To log or answer differently, use [Verifier.VerifyRequest].
func (v *Verifier) Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, body, err := v.VerifyRequest(r)
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		if id == "" {
			if answer := v.Challenge(body); answer != "" {
				w.Header().Set("Content-Type", "text/plain; charset=utf-8")
				_, _ = io.WriteString(w, answer)
				return
			}
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), idKey{}, id)))
	})
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, ErrBodyTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, ErrBodyUnreadable):
		return http.StatusBadRequest
	}
	return http.StatusUnauthorized
}

type idKey struct{}

// DeliveryID returns the id to deduplicate on, from the context of a request
// that [Verifier.Middleware] passed. It may be empty: see [Verifier.Verify].
func DeliveryID(ctx context.Context) string {
	id, _ := ctx.Value(idKey{}).(string)
	return id
}
