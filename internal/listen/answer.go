package listen

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// answer is what a verified webhook gets.
type answer struct {
	// statuses are for an id's arrivals in turn. The last is for all later ones.
	statuses []int
	delay    time.Duration
	header   http.Header
}

func (s Settings) answer() (a answer, err error) {
	var statusErr, delayErr, headerErr error
	a.statuses, statusErr = parseStatuses(s.Status)
	a.delay, delayErr = endpoint.ParseDuration(s.Delay, 0, 24*time.Hour)
	a.header, headerErr = parseHeaders(s.ReplyHeaders)
	return a, errors.Join(blame("--status", statusErr), blame("--delay", delayErr), blame("--reply-header", headerErr))
}

func (a answer) status(arrival int) int {
	return a.statuses[min(arrival, len(a.statuses))-1]
}

func parseStatuses(text string) (statuses []int, err error) {
	for item := range strings.SplitSeq(text, ",") {
		status, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil || status < 200 || status > 599 {
			return nil, fmt.Errorf("%.20q is not a status from 200 to 599: write one, or a list such as 500,200", item)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("%.30q is not a header: write one line, such as 'Retry-After: 5'", line)
		}
		header.Add(name, value)
	}
	return header, nil
}

// remembered is the least number of recent webhooks whose arrivals are counted.
const remembered = 100_000

// arrivals counts in two generations, so that memory is bounded and no recent count is lost.
type arrivals struct {
	mu           sync.Mutex
	newer, older map[[sha256.Size]byte]int
}

// add returns 1 for a webhook's first arrival. One without an id is known by its body.
func (a *arrivals) add(id string, body []byte) int {
	if id != "" {
		body = []byte(id)
	}
	key := sha256.Sum256(body)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.newer == nil || len(a.newer) >= remembered {
		a.older, a.newer = a.newer, map[[sha256.Size]byte]int{}
	}
	a.newer[key] = max(a.newer[key], a.older[key]) + 1
	return a.newer[key]
}
