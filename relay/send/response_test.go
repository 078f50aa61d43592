package send

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

func requireStorable(t *testing.T, text string, limit int) {
	t.Helper()
	require.True(t, utf8.ValidString(text))
	require.NotContains(t, text, "\x00")
	require.LessOrEqual(t, len(text), limit)
}

func TestStatusDecidesAndRedirectsAreNotFollowed(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for _, status := range []int{200, 202, 204, 299, 301, 302, 303, 307, 308, 403, 410, 429, 503, 599} {
		s := newSender(t, endpoint.Settings{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "because")
		}).URL})
		got := s.send(testEvent())
		want := Result{StartedAt: got.StartedAt, Duration: got.Duration, Status: status}
		if status >= 300 {
			require.Contains(t, got.Error, fmt.Sprint("HTTP ", status))
			want.Error, want.Response, want.RetryAfter = got.Error, "because", 7*time.Second
			want.Cause = "status"
		}
		if status/100 == 3 {
			want.Cause = "redirect"
		}
		require.Equal(t, want, got)
		require.Equal(t, status < 300, got.OK())
	}
	require.False(t, followed.Load())
	text, _ := describeStatus(503)
	require.Equal(t, "HTTP 503 Service Unavailable", text)
}

func TestEndlessBodyDoesNotHoldTheSender(t *testing.T) {
	for _, status := range []int{200, 500} {
		for name, stream := range map[string]func(http.ResponseWriter, *http.Request){
			"flood": func(w http.ResponseWriter, _ *http.Request) {
				for chunk, err := make([]byte, 4096), error(nil); err == nil; {
					_, err = w.Write(chunk)
				}
			},
			"stall": func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, "x")
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			},
		} {
			t.Run(fmt.Sprint(status, name), func(t *testing.T) {
				t.Parallel()
				eachProtocol(t, func(t *testing.T, connect connectFunc) {
					result := connect(endpoint.Settings{Timeout: "30s"}, func(w http.ResponseWriter, r *http.Request) {
						_, _ = io.Copy(io.Discard, r.Body)
						w.WriteHeader(status)
						stream(w, r)
					}).send(testEvent())
					require.Equal(t, status, result.Status)
					require.Equal(t, status == 200, result.Error == "")
					require.Less(t, result.Duration, 5*time.Second)
					requireStorable(t, result.Response, MaxResponse)
				})
			})
		}
	}
}

func TestOddResponses(t *testing.T) {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = zip.Write(bytes.Repeat([]byte("expanded"), 1<<17))
	require.NoError(t, zip.Close())

	for name, tc := range map[string]struct {
		answer string
		status int
	}{
		"compressed":       {"HTTP/1.1 500 x\r\nContent-Encoding: gzip\r\n\r\n" + zipped.String(), 500},
		"short body":       {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx", 200},
		"hints first":      {"HTTP/1.1 103 Early Hints\r\n\r\n" + emptyOK, 200},
		"protocol switch":  {"HTTP/1.1 101 x\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n", 101},
		"huge headers":     {"HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 2*maxResponseHeaders) + "\r\n\r\n", 0},
		"long binary junk": {strings.Repeat("\x00\xff", 5000) + "\r\n", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serveWire(t, func(_ int, w wire) {
				w.next()
				w.write(tc.answer)
				w.awaitHangUp()
			})
			result := newSender(t, endpoint.Settings{URL: "http://" + address}).send(testEvent())
			require.Equal(t, tc.status, result.Status)
			require.Equal(t, result.OK(), result.Error == "")
			require.Less(t, result.Duration, 5*time.Second)
			require.NotContains(t, result.Response, "expandedexpanded")
			requireStorable(t, result.Response, MaxResponse)
			requireStorable(t, result.Error, maxError)
		})
	}
}

func TestEchoedSecretsAreMasked(t *testing.T) {
	for name, echo := range map[string]func(*http.Request) string{
		"in the body": func(r *http.Request) string {
			user, password, _ := r.BasicAuth()
			return fmt.Sprint("HTTP/1.1 400 ", r.RequestURI, "\r\n\r\n", r.RequestURI, r.URL.Query(), r.Header, user, password)
		},
		"across the limit": func(r *http.Request) string {
			return "HTTP/1.1 400 x\r\n\r\n" + strings.Repeat(" ", MaxResponse-6) + r.Header.Get("X-Key")
		},
		"as the status line": func(r *http.Request) string { return "POST " + r.RequestURI + " HTTP/1.1\r\n\r\n" },
		"as a header line":   func(r *http.Request) string { return "HTTP/1.1 200 OK\r\n" + r.Header.Get("X-Key") + "\r\n\r\n" },
	} {
		t.Run(name, func(t *testing.T) {
			address := serveWire(t, func(_ int, w wire) { w.write(echo(w.next())) })
			s := newSender(t, endpoint.Settings{URL: "http://MARKu:MARKp@" + address + "/in/MARKpath?t=MARKq", Headers: "X-Key: MARK-header"})
			result := s.send(testEvent())
			shown := result.Error + result.Response
			require.Contains(t, shown, "***")
			require.NotContains(t, shown, "MARK")
			require.NotContains(t, shown, s.ep.Headers.Get("Authorization")[len("Basic "):])
		})
	}
}

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		" 120 ":                            2 * time.Minute,
		"Thu, 01 Jan 2026 00:00:30 GMT":    30 * time.Second,
		"Thursday, 01-Jan-26 01:00:00 GMT": time.Hour,
		"86401":                            MaxRetryAfter,
		"99999999999999999999":             MaxRetryAfter,
		"Fri, 31 Dec 9999 23:59:59 GMT":    MaxRetryAfter,
		"Wed, 31 Dec 2025 23:59:59 GMT":    0,
		"99999999999999999999x":            0,
		"-5":                               0,
		"soon":                             0,
		"":                                 0,
	} {
		require.Equal(t, want, parseRetryAfter(value, now), value)
	}
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("4294967295")
	f.Add("Thu, 01 Jan 2026 00:00:30 GMT")
	f.Fuzz(func(t *testing.T, value string) {
		wait := parseRetryAfter(value, time.Unix(1767225600, 0))
		require.True(t, wait >= 0 && wait <= MaxRetryAfter)
	})
}

func FuzzStorable(f *testing.F) {
	f.Add("é\x00\xff😀😀", uint8(10))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		requireStorable(t, storable(text, int(limit)), int(limit))
	})
}
