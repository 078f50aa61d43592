package send

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/signer"
)

// Result is the outcome of one attempt. Its texts are valid UTF-8 without NUL,
// and hold none of the endpoint's secrets.
type Result struct {
	StartedAt time.Time
	Duration  time.Duration
	// Status is the response's status code, or 0 when no answer came.
	Status int
	// Error says what went wrong. It is empty exactly when Status is 2xx.
	Error string
	// Response is the beginning of a failure's body, at most MaxResponse bytes.
	Response string
	// RetryAfter is the wait that a failure asked for, at most MaxRetryAfter.
	RetryAfter time.Duration
	// Cause is the kind of failure, a signer.Failure, which the next attempt may have to name.
	Cause string
	// NoRetry means that the receiver asked for this failure to be the last.
	NoRetry bool
	// Permanent means that the event can never be sent. No request was made.
	Permanent bool
}

// OK reports whether the receiver accepted the event.
func (r Result) OK() bool {
	return r.Status >= 200 && r.Status <= 299
}

// History is what came before an attempt. It is zero for the first.
type History struct {
	Attempts  int
	LastCause string
}

// Send signs the event and posts it, all within the endpoint's timeout.
func (c *Client) Send(ctx context.Context, ep *endpoint.Endpoint, ev *event.Event, past History) Result {
	start := time.Now()
	result, err := c.post(ctx, ep, ev, past, start)
	if err != nil {
		result = Result{Error: storable(err.Error(), maxError), Permanent: true}
	}
	result.StartedAt, result.Duration = start, time.Since(start)
	return result
}

// post returns an error only when no request can be built from the event.
func (c *Client) post(ctx context.Context, ep *endpoint.Endpoint, ev *event.Event, past History, start time.Time) (Result, error) {
	if ev.Problem != "" {
		return Result{}, errors.New(ev.Problem)
	}
	x := exchanges.Get().(*exchange)
	defer x.release()
	err := addHeaders(x.header, ep, ev)
	if err != nil {
		return Result{}, err
	}
	x.path, x.deadline = c.pathTo(ep), start.Add(ep.Timeout)

	// Each attempt is signed afresh: receivers refuse an old timestamp.
	m := signer.Message{
		ID: ev.ID, Type: ev.Type, CreatedAt: ev.CreatedAt,
		Time: start, Retry: past.Attempts, LastFailure: signer.Failure(past.LastCause),
	}
	signing := ep.Signer(start)
	m.Body = signing.AppendBody(x.pieces[:0], m, ev.Payload)
	if x.signed, err = signing.AppendHeaders(x.signed, m); err != nil {
		return Result{}, err
	}

	// What fails from here on is the endpoint's fault, and may be put right.
	var result Result
	span := c.tracer.Start(x.header, ep, ev, past.Attempts, start)
	if err = x.compose(c.userAgent, m.Body); err == nil {
		result, err = c.roundTrip(ctx, x)
	}
	if err != nil {
		result = explain(ctx, x, ep, err)
	}
	span.End(result.Status, result.Cause)
	return result, nil
}
