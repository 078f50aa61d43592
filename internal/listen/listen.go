// Package listen is a receiver that verifies and prints webhooks, and finds out
// why one does not verify.
package listen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// Receiver is the listen command, with its settings checked.
type Receiver struct {
	signing  signer.Config
	verifier *signer.Verifier
	answer   answer
	arrivals arrivals
	printer  printer
}

// New returns a receiver that prints to out. Its error has a line for each wrong setting.
func New(s Settings, out io.Writer) (*Receiver, error) {
	r := &Receiver{printer: printer{out: out, json: s.JSON, verbose: s.Verbose}}
	var signingErr, answerErr error
	r.signing, signingErr = s.signing()
	r.answer, answerErr = s.answer()
	err := errors.Join(signingErr, answerErr)
	if err != nil {
		return nil, err
	}
	r.verifier, err = r.signing.NewVerifier()
	return r, err
}

// Run serves until ctx ends. It tells notify where it listens.
func (r *Receiver) Run(ctx context.Context, addr string, notify func(string)) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w: choose another --addr", err)
	}
	notify(fmt.Sprintf("Listening on http://%s for %s webhooks. Ctrl-C stops.", listener.Addr(), r.signing.Dialect))
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		notify("Other machines can reach that address.")
	}

	failed := make(chan error, 1)
	fail := func(err error) {
		select {
		case failed <- err:
		default:
		}
	}
	server := &http.Server{ReadTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if err := r.receive(w, req); err != nil {
			fail(err)
			panic(http.ErrAbortHandler) // the sender must try again: nobody has seen this one
		}
	})}
	defer server.Close()
	go func() { fail(server.Serve(listener)) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// receive prints before it answers, so that whatever was accepted has been shown.
func (r *Receiver) receive(w http.ResponseWriter, req *http.Request) error {
	body, readErr := io.ReadAll(http.MaxBytesReader(w, req.Body, signer.DefaultMaxBody))
	rec := newRecord(req, body, r.signing)
	reply := r.judge(rec, request{req.Header, body, rec.Time}, readErr)
	if err := r.printer.print(rec); err != nil {
		return fmt.Errorf("print a webhook: %w", err)
	}
	if rec.Verified && !rec.Challenge {
		select {
		case <-time.After(r.answer.delay):
		case <-req.Context().Done():
			panic(http.ErrAbortHandler) // returning would answer 200
		}
		maps.Copy(w.Header(), r.answer.header)
	} else {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	w.WriteHeader(rec.Status)
	_, _ = io.WriteString(w, reply)
	return nil
}

// judge fills in the verdict, and returns the answer's body. The cause stays
// out of that: it tells about the secret.
func (r *Receiver) judge(rec *record, req request, readErr error) (reply string) {
	if readErr != nil {
		rec.Status, rec.Error = http.StatusBadRequest, fmt.Sprintf("%v: %v", signer.ErrBodyUnreadable, readErr)
		if limit, ok := errors.AsType[*http.MaxBytesError](readErr); ok {
			rec.Status, rec.Error = http.StatusRequestEntityTooLarge, fmt.Sprintf("%v: the limit is %d MiB", signer.ErrBodyTooLarge, limit.Limit>>20)
		}
		rec.setBody(nil)
		return rec.Error
	}
	id, err := r.verifier.VerifyAt(req.header, req.body, req.at)
	if err != nil {
		rec.Status, rec.Error, rec.Causes = http.StatusUnauthorized, err.Error(), diagnose(r.signing, req)
		return rec.Error
	}
	rec.Verified, rec.ID, rec.Type = true, id, eventType(req)
	if challenge := r.verifier.Challenge(req.body); challenge != "" && id == "" {
		rec.Status, rec.Challenge = http.StatusOK, true
		return challenge
	}
	rec.Arrival = r.arrivals.add(id, req.body)
	rec.Status = r.answer.status(rec.Arrival)
	return ""
}
