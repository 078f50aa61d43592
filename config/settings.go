package config

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Setting is a variable's effective value, safe to show.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Default is true when neither the variable nor its _FILE twin was set.
	Default bool `json:"default"`
}

// Settings lists every variable, with secrets masked.
func (c *Config) Settings() []Setting {
	return slices.Clone(c.settings)
}

func (c *Config) listSettings(env *environment, given variables) []Setting {
	// A field left out here shows as empty, so a new secret can't leak by default.
	shown := variables{
		DatabaseURL:      maskDSN(c.DatabaseURL),
		ReplicationURL:   maskDSN(c.ReplicationURL),
		Schema:           c.Schema,
		Migrate:          strconv.FormatBool(c.Migrate),
		Table:            c.Table,
		Columns:          c.Columns,
		Start:            c.Start,
		Environment:      c.Environment,
		Retention:        formatRetention(c.Retention),
		DeadRetention:    formatRetention(c.DeadRetention),
		EncryptionKey:    maskKeys(c.Keys),
		AllowNetworks:    formatNetworks(c.Network.Allow),
		ProxyGuards:      strconv.FormatBool(c.Network.ProxyGuards),
		AdminToken:       maskToken(c.Admin.Token),
		AdminReadToken:   maskToken(c.Admin.ReadToken),
		AdminAddr:        c.Admin.Addr,
		PortalURL:        c.Admin.PortalURL,
		PortalPublicOnly: strconv.FormatBool(c.Network.PortalPublicOnly),
		MaxInFlight:      strconv.Itoa(c.MaxInFlight),
		ShutdownTimeout:  endpoint.FormatDuration(c.ShutdownTimeout),
		HTTPAddr:         cmp.Or(c.HTTPAddr, "off"),
		LogLevel:         c.LogLevel.String(),
		LogFormat:        c.LogFormat,
		Endpoint:         given.Endpoint, // only defaults, unless there is an endpoint
	}
	shown.CA, shown.ClientCert, shown.ClientKey = c.Network.TLS.Masked()
	if c.Endpoint != nil {
		shown.Endpoint = c.Endpoint.Masked()
	}
	var settings []Setting
	for _, v := range shown.list() {
		settings = append(settings, Setting{Name: v.name, Value: v.value, Default: !env.has(v.name)})
	}
	settings = append(settings, c.proxySettings()...)
	if c.Tracing != nil {
		settings = append(settings, Setting{Name: otlpPrefix + "ENDPOINT", Value: c.Tracing.Collector.String()})
	}
	return settings
}
