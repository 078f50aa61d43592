package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"
)

// addEndpoints stores those that the workload has beside the default one.
func (t *trial) addEndpoints(ctx context.Context) error {
	endpoints := t.tenantEndpoints(t.receiver.url)
	for i := 1; i < t.fanOut; i++ {
		endpoints = append(endpoints, storedEndpoint{URL: t.receiver.url + "/" + strconv.Itoa(i)})
	}
	if t.tenants > 0 {
		// The default endpoint would get every tenant's events.
		t.settings = append(t.settings, "OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET=", "OUTBOX_ENDPOINT_DIALECT=")
	}
	if len(endpoints) == 0 {
		return nil
	}
	return t.store(ctx, endpoints)
}

func (w workload) tenantEndpoints(url string) (endpoints []storedEndpoint) {
	for i := range w.tenants {
		endpoints = append(endpoints, storedEndpoint{URL: url, Tenant: oneOf("tenant-", i, w.tenants)})
	}
	return endpoints
}

// storedEndpoint is a line for `endpoints import`.
type storedEndpoint struct {
	Name       string `json:"name"`
	URL        string `json:"url"`
	Secret     string `json:"secret"`
	Tenant     string `json:"tenant,omitempty"`
	AllTenants bool   `json:"all_tenants,omitempty"`
}

// store adds endpoints, named e0, e1 and so on, that sign with the receiver's secret.
func (t *trial) store(ctx context.Context, endpoints []storedEndpoint) error {
	t.settings = append(t.settings,
		"OUTBOX_ALLOW_NETWORKS=127.0.0.0/8", "OUTBOX_ENCRYPTION_KEY="+base64.StdEncoding.EncodeToString(bytes.Repeat([]byte("b"), 32)))
	var lines bytes.Buffer
	for i, e := range endpoints {
		e.Name, e.Secret, e.AllTenants = "e"+strconv.Itoa(i), t.receiver.secret, e.Tenant == ""
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	return t.command(ctx, &lines, "endpoints", "import")
}
