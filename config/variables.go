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

// variables is the environment as text. The tags are the one home of each
// name, default and description. The fields are strings because envconfig
// stops at the first value that it can't convert, and we report them all.
type variables struct {
	DatabaseURL     string `env:"DATABASE_URL" secret:"true" help:"The database, as a libpq URL or keyword/value string."`
	ReplicationURL  string `env:"REPLICATION_URL" secret:"true" help:"A direct connection, where the database URL goes through a pooler."`
	Schema          string `env:"SCHEMA, default=outbox" help:"The schema of the relay's tables."`
	Migrate         string `env:"MIGRATE, default=true" help:"Whether run creates and upgrades the relay's tables."`
	Table           string `env:"TABLE" help:"An existing outbox table to read."`
	Columns         string `env:"COLUMNS" help:"That table's column names."`
	Start           string `env:"START" help:"Whether to send the rows already in that table (beginning) or not (now)."`
	Environment     string `env:"ENVIRONMENT" help:"A label for this deployment, such as production."`
	Retention       string `env:"RETENTION, default=7d" help:"How long sent events and their attempts are kept, or forever."`
	DeadRetention   string `env:"DEAD_RETENTION, default=forever" help:"How long dead deliveries are kept, or forever."`
	EncryptionKey   string `env:"ENCRYPTION_KEY" secret:"true" help:"The keys for stored endpoints' settings. The first seals, and any opens."`
	AllowNetworks   string `env:"ALLOW_NETWORKS" help:"The non-public ranges that stored endpoints may be sent to."`
	ProxyGuards     string `env:"PROXY_GUARDS, default=false" help:"Whether the proxy, and not the relay, resolves and checks stored endpoints' hosts."`
	CA              string `env:"CA" secret:"true" help:"Authorities to trust for receivers and proxies, beside the system's, in PEM."`
	ClientCert      string `env:"CLIENT_CERT" secret:"true" help:"A certificate to present to receivers, with its chain, in PEM."`
	ClientKey       string `env:"CLIENT_KEY" secret:"true" help:"That certificate's private key, in PEM."`
	AdminToken      string `env:"ADMIN_TOKEN" secret:"true" help:"The token for the API and the console. Unset: there is no admin listener."`
	AdminReadToken  string `env:"ADMIN_READ_TOKEN" secret:"true" help:"A second token, which changes nothing and sees no secret."`
	AdminAddr       string `env:"ADMIN_ADDR, default=127.0.0.1:9754" help:"Where the API, the console and the portal listen."`
	MaxInFlight     string `env:"MAX_IN_FLIGHT, default=1024" help:"The most requests in flight, over all endpoints."`
	ShutdownTimeout string `env:"SHUTDOWN_TIMEOUT, default=20s" help:"How long a stop waits for requests in flight."`
	HTTPAddr        string `env:"HTTP_ADDR, default=:9753" help:"Where run serves /healthz, /readyz and /metrics, or off."`
	LogLevel        string `env:"LOG_LEVEL, default=info" help:"debug, info, warn or error."`
	LogFormat       string `env:"LOG_FORMAT" help:"json or console. Unset: console on a terminal, otherwise json."`

	Endpoint endpoint.Settings `env:", prefix=ENDPOINT_"`
}

// variable is one field of variables, with what its tags say.
type variable struct {
	name   string
	value  string
	secret bool // has a _FILE twin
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
		})
	}
	return list
}
