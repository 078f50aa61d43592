package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
)

// isolation measures the default endpoint's latency from the first event on, before the
// relay can know which of the others hang. Each tenant has a hung endpoint; with no
// tenants, one hung and one failing endpoint get every event.
func (t *trial) isolation(ctx context.Context) ([]figure, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/hang" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	defer server.Listener.Close()

	bad := []storedEndpoint{{URL: server.URL + "/hang"}, {URL: server.URL + "/fail"}}
	if t.tenants > 0 {
		bad = t.tenantEndpoints(server.URL + "/hang")
	}
	if err := t.store(ctx, bad); err != nil {
		return nil, err
	}
	figures, err := t.latency(ctx, 0)
	if err != nil {
		return nil, err
	}
	peak, err := peakMemory(t.sender.Pid())
	return append(figures, peak), err
}
