package harness

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

var servingLine = regexp.MustCompile(`"serving probes and metrics","address":"([^"]+)"`)

// Probes is a relay's listener for probes and metrics.
type Probes struct {
	*Relay
	Addr string
}

// Probes waits for the listener. Call it before the log has moved on.
func (r *Relay) Probes() Probes {
	r.w.T.Helper()
	r.AwaitLog("serving probes and metrics")
	return Probes{r, servingLine.FindStringSubmatch(r.Log())[1]}
}

// Get returns a path's status and body.
func (p Probes) Get(path string) (int, string) {
	t := p.w.T
	t.Helper()
	request, err := http.NewRequestWithContext(Context(t), http.MethodGet, "http://"+p.Addr+path, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

// AwaitAnswer waits until a path answers with this status and a body that has this text.
func (p Probes) AwaitAnswer(path string, status int, text string) {
	p.w.T.Helper()
	Eventually(p.w.T, path+" to say "+text, func() bool {
		got, body := p.Get(path)
		return got == status && strings.Contains(body, text)
	})
}

// Metrics are values by series, as in outbox_endpoints{default,paused}: the
// labels' values alone, in the order of their names, and without the outbox label.
type Metrics map[string]float64

var (
	sampleLine = regexp.MustCompile(`(?m)^(outbox_\w+)\{(.*)\} (\S+)$`)
	labelPair  = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

// Scrape reads the relay's own metrics.
func (p Probes) Scrape() Metrics {
	p.w.T.Helper()
	status, body := p.Get("/metrics")
	require.Equal(p.w.T, http.StatusOK, status, body)
	metrics := Metrics{}
	for _, sample := range sampleLine.FindAllStringSubmatch(body, -1) {
		var values []string
		for _, label := range labelPair.FindAllStringSubmatch(sample[2], -1) {
			if label[1] != "outbox" {
				values = append(values, label[2])
			}
		}
		value, err := strconv.ParseFloat(sample[3], 64)
		require.NoError(p.w.T, err)
		metrics[strings.TrimSuffix(sample[1]+"{"+strings.Join(values, ",")+"}", "{}")] = value
	}
	return metrics
}

// AwaitScrape returns the first scrape that is as wanted.
func (p Probes) AwaitScrape(what string, wanted func(Metrics) bool) (m Metrics) {
	t := p.w.T
	t.Helper()
	reached := false
	defer func() {
		if !reached {
			t.Logf("the last scrape: %v", m)
		}
	}()
	Eventually(t, what, func() bool {
		if m = p.Scrape(); !wanted(m) {
			time.Sleep(100 * time.Millisecond) // readings change once a second
			return false
		}
		return true
	})
	reached = true
	return m
}

// AwaitMetrics returns the first scrape that has all of these values.
func (p Probes) AwaitMetrics(want Metrics) Metrics {
	p.w.T.Helper()
	return p.AwaitScrape("the metrics", func(m Metrics) bool {
		for series, value := range want {
			if got, ok := m[series]; !ok || got != value {
				return false
			}
		}
		return true
	})
}
