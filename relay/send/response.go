package send

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	// MaxResponse is how much of a failure's body is kept, in bytes.
	MaxResponse = 1024
	// MaxRetryAfter is the longest wait that a receiver can ask for.
	MaxRetryAfter = 24 * time.Hour

	// A body is read to its end so that the connection can be used again. Past
	// these limits, a new connection is cheaper.
	maxDrain     = 64 << 10
	maxDrainTime = 250 * time.Millisecond
)

// readResponse reads the answer that has begun to arrive.
func readResponse(x *exchange, cn *conn) (result Result, reusable bool, err error) {
	arrived, _ := cn.in.Peek(cn.in.Buffered())
	if result.Status = plainAcceptance(arrived); result.Status != 0 {
		_, err = cn.in.Discard(len(arrived))
		return result, true, err
	}
	resp, err := finalResponse(cn.in, nil)
	switch {
	case err == nil:
		result, reusable = outcome(x, cn, resp)
	case cn.limit.N == 0:
		err = errors.New("the response's headers exceed 64 KiB")
	}
	return result, reusable, err
}

// finalResponse skips those that are only informational.
func finalResponse(in *bufio.Reader, req *http.Request) (*http.Response, error) {
	for {
		resp, err := http.ReadResponse(in, req)
		if err != nil || resp.StatusCode/100 != 1 || resp.StatusCode == http.StatusSwitchingProtocols {
			return resp, err
		}
	}
}

// outcome lets the status code decide, whatever becomes of the body. It
// never closes that, which would read it to its end however far that is.
func outcome(x *exchange, cn *conn, resp *http.Response) (result Result, reusable bool) {
	ep := x.path.ep
	result.Status = resp.StatusCode
	if !result.OK() {
		result.Error, result.Cause = describeStatus(resp.StatusCode)
		if result.NoRetry = ep.Signer(time.Now()).StopsRetries(resp.Header); result.NoRetry {
			result.Error += "; the receiver asked for no retry"
		}
		result.RetryAfter = parseRetryAfter(resp.Header.Get("Retry-After"), time.Now())
	}
	reusable = !resp.Close && resp.StatusCode >= http.StatusOK
	if resp.Body == http.NoBody {
		return result, reusable
	}
	// The end of a large request may still be in our socket, and hanging up on an unfinished answer would discard it.
	leaving := result.OK() && len(x.body) > 0
	if soon := time.Now().Add(maxDrainTime); soon.Before(x.deadline) && !leaving {
		_ = cn.SetReadDeadline(soon)
	}
	cn.limit.N = maxDrain
	var err error
	if !result.OK() {
		var head []byte
		head, err = io.ReadAll(io.LimitReader(resp.Body, MaxResponse))
		result.Response = storable(ep.Mask(string(head), err != nil || len(head) == MaxResponse), MaxResponse)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body)
	}
	return result, reusable && err == nil && cn.limit.N > 0
}

// describeStatus ignores the receiver's own reason phrase, which could hold anything.
func describeStatus(code int) (text, cause string) {
	text = strings.TrimSpace("HTTP " + strconv.Itoa(code) + " " + http.StatusText(code))
	if code >= 300 && code <= 399 {
		return text + ": redirects are not followed, so give the endpoint its final URL", string(signer.FailedRedirect)
	}
	return text, string(signer.FailedStatus)
}

// parseRetryAfter reads seconds or an HTTP date. Anything else asks for no wait.
func parseRetryAfter(value string, now time.Time) time.Duration {
	value = strings.TrimSpace(value)
	if strings.Trim(value, "0123456789") == "" {
		seconds, err := strconv.ParseUint(value, 10, 32)
		if errors.Is(err, strconv.ErrRange) {
			return MaxRetryAfter
		}
		return min(time.Duration(seconds)*time.Second, MaxRetryAfter)
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return min(max(date.Sub(now), 0), MaxRetryAfter)
}

// storable returns at most limit bytes of text that Postgres will accept.
func storable(text string, limit int) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") // drops a character that was cut in two
	}
	return text
}
