package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
)

// storedEndpoint is a line for `endpoints import`.
type storedEndpoint struct {
	Name       string `json:"name"`
	URL        string `json:"url"`
	Secret     string `json:"secret"`
	Tenant     string `json:"tenant,omitempty"`
	AllTenants bool   `json:"all_tenants,omitempty"`
}

// store adds endpoints that sign with the receiver's secret.
func (c relayContender) store(ctx context.Context, t *trial, endpoints []storedEndpoint) error {
	t.settings = append(t.settings,
		"OUTBOX_ALLOW_NETWORKS=127.0.0.0/8", "OUTBOX_ENCRYPTION_KEY="+base64.StdEncoding.EncodeToString(bytes.Repeat([]byte("b"), 32)))
	var lines bytes.Buffer
	for _, e := range endpoints {
		e.Secret, e.AllTenants = t.receiver.secret, e.Tenant == ""
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	return c.command(ctx, t, &lines, "endpoints", "import")
}

// withoutDefault are the settings that leave the default endpoint out.
var withoutDefault = []string{"OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET="}
