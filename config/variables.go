package config

import (
	"reflect"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

const (
	prefix         = "OUTBOX_"
	endpointPrefix = prefix + "ENDPOINT_"
	fileSuffix     = "_FILE"
)

//go:generate go test -count=1 -run TestReferenceIsCurrent . -args -update

// variables is the environment as text. The tags are the one home of each
// name, default and description, and docs/settings.md is made from them, with
// {braces} for code. The fields are strings because envconfig
// stops at the first value that it can't convert, and we report them all.
type variables struct {
	DatabaseURL      string `env:"DATABASE_URL" secret:"true" help:"A libpq URL or keyword/value string. Percent-encode {% @ / ? #} in a URL's password."`
	ReplicationURL   string `env:"REPLICATION_URL" secret:"true" help:"A direct connection, where the database URL goes through a pooler. Unset: the database URL."`
	Schema           string `env:"SCHEMA, default=outbox" help:"The schema of the relay's tables: up to 40 letters, digits and {_}, folded to lower case, not starting with a digit or {pg_}."`
	Migrate          string `env:"MIGRATE, default=true" help:"Whether {run} creates and upgrades those tables."`
	Table            string `env:"TABLE" help:"An [existing outbox table](existing-tables.md) to read."`
	Columns          string `env:"COLUMNS" help:"That table's [column names](existing-tables.md)."`
	Start            string `env:"START" help:"{beginning} sends the [rows already in that table](existing-tables.md); {now} does not."`
	Environment      string `env:"ENVIRONMENT" help:"A label for this deployment, up to 128 bytes."`
	Retention        string `env:"RETENTION, default=7d" help:"How long sent events and their attempts are [kept](history.md#retention): {1s} to {3650d}, or {forever}."`
	DeadRetention    string `env:"DEAD_RETENTION, default=forever" help:"How long dead deliveries are kept, in the same form."`
	EncryptionKey    string `env:"ENCRYPTION_KEY" secret:"true" help:"Up to 16 keys, separated by commas or lines, that [seal](security.md#sealed-settings) stored endpoints."`
	AllowNetworks    string `env:"ALLOW_NETWORKS" help:"Non-public ranges that stored endpoints [may reach](security.md#the-address-guard), such as {10.2.0.0/16,192.168.1.7}."`
	ProxyGuards      string `env:"PROXY_GUARDS, default=false" help:"Whether your [proxy](security.md#proxies) checks stored endpoints' addresses in place of the relay."`
	CA               string `env:"CA" secret:"true" help:"[Authorities](security.md#tls) to trust beside the system's, in PEM."`
	ClientCert       string `env:"CLIENT_CERT" secret:"true" help:"A [client certificate](security.md#tls) and its chain, in PEM, for every endpoint without its own, unless a customer chose the URL."`
	ClientKey        string `env:"CLIENT_KEY" secret:"true" help:"Its private key, in PEM."`
	AdminToken       string `env:"ADMIN_TOKEN" secret:"true" help:"The token for the [API](api.md) and the console, of at least 16 characters. Without it there is no admin listener."`
	AdminReadToken   string `env:"ADMIN_READ_TOKEN" secret:"true" help:"A second token, which changes nothing and sees no secret."`
	AdminAddr        string `env:"ADMIN_ADDR, default=127.0.0.1:9754" help:"Where the API, the console and the portal listen."`
	PortalURL        string `env:"PORTAL_URL" help:"Where customers reach the [portal](portal.md), such as {https://webhooks.example.com}. Unset: links name the host that the API was called at."`
	PortalPublicOnly string `env:"PORTAL_PUBLIC_ONLY, default=false" help:"Whether {OUTBOX_ALLOW_NETWORKS} is closed to URLs that customers [enter](portal.md#what-a-tenant-can-reach)."`
	MaxInFlight      string `env:"MAX_IN_FLIGHT, default=1024" help:"The most requests in flight [over all endpoints](delivery.md#isolation), up to 65536."`
	ShutdownTimeout  string `env:"SHUTDOWN_TIMEOUT, default=20s" help:"How long a stop waits for requests in flight, up to {1h}."`
	HTTPAddr         string `env:"HTTP_ADDR, default=:9753" help:"Where {run} serves {/healthz}, {/readyz} and {/metrics}, or {off}."`
	LogLevel         string `env:"LOG_LEVEL, default=info" help:"{debug}, {info}, {warn} or {error}."`
	LogFormat        string `env:"LOG_FORMAT" help:"{json} or {console}. Unset: {console} on a terminal, otherwise {json}."`

	Endpoint endpoint.Settings `env:", prefix=ENDPOINT_"`
}

// variable is one field of variables, with what its tags say.
type variable struct {
	name   string
	value  string
	secret bool // has a _FILE twin
	tag    reflect.StructTag
}

func (v variables) list() []variable {
	return listFields(prefix, reflect.ValueOf(v))
}

func listFields(namePrefix string, fields reflect.Value) []variable {
	var list []variable
	for field, value := range fields.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("env"), ", ")
		if inner, nested := strings.CutPrefix(options, "prefix="); nested {
			list = append(list, listFields(namePrefix+inner, value)...)
			continue
		}
		list = append(list, variable{
			name:   namePrefix + name,
			value:  value.String(),
			secret: field.Tag.Get("secret") == "true",
			tag:    field.Tag,
		})
	}
	return list
}
