package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const askTimeout = 3 * time.Second

// Ask calls a probe of the relay that listens on addr, on this machine.
func Ask(ctx context.Context, addr, path string) (ok bool, text string, err error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return false, "", err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	u := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: path}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return false, "", err
	}
	// A bare transport takes no proxy from the environment, and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, "", fmt.Errorf("%s did not answer within %s: restart the relay if this lasts", u.Host, askTimeout)
	}
	if err != nil {
		return false, "", fmt.Errorf("%w: start the relay, or set OUTBOX_HTTP_ADDR as it has it", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusServiceUnavailable {
		return false, "", fmt.Errorf("%s answered %d, so it is not a relay: give the relay another OUTBOX_HTTP_ADDR", u.Host, response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	return response.StatusCode == http.StatusOK, strings.TrimSpace(string(body)), err
}
