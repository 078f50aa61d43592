// Package config reads the relay's settings from the environment and checks them.
package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sethvargo/go-envconfig"
	"go.uber.org/zap/zapcore"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

const (
	maxInFlight        = 65536
	maxShutdownTimeout = time.Hour
)

// Config is the environment, typed and checked.
type Config struct {
	// DatabaseURL is empty when unset, since some commands need no database.
	DatabaseURL string
	// ReplicationURL is DatabaseURL unless it was set.
	ReplicationURL string
	Schema         string
	Migrate        bool

	// Table and Columns are as they were written. Start is "", "beginning" or "now".
	Table, Columns, Start string

	// Retention and DeadRetention are 0 for forever.
	Retention, DeadRetention time.Duration
	// Keys seal and open the stored endpoints.
	Keys endpoint.Keys
	// Network says how requests reach their receivers.
	Network send.Network
	Admin   Admin

	// HTTPAddr is where the probes and metrics are served; empty for nowhere.
	HTTPAddr string

	Environment     string
	MaxInFlight     int
	ShutdownTimeout time.Duration
	LogLevel        zapcore.Level
	// LogFormat is "json", "console", or empty to decide by the terminal.
	LogFormat string

	// Endpoint is the default endpoint, or nil when none of its variables is set.
	Endpoint *endpoint.Endpoint

	// Tracing is nil when it is off.
	Tracing *tracing.Options

	// Warnings are about variables that were ignored, or that may not do what was meant.
	Warnings []string

	settings []Setting

	// What it was loaded from.
	environ []string
	files   secretFiles
	paths   map[string]string
}

// Load reads an environment in the form of os.Environ. Its error has a line
// for each wrong variable, and never shows a secret.
func Load(environ []string) (*Config, error) { return loadWith(environ, nil) }

func loadWith(environ []string, read secretFiles) (*Config, error) {
	env := readEnvironment(environ, read)
	var v variables
	lookuper := envconfig.PrefixLookuper(prefix, envconfig.MapLookuper(env.values))
	if err := envconfig.ProcessWith(context.Background(), &envconfig.Config{Target: &v, Lookuper: lookuper}); err != nil {
		return nil, err
	}

	c := &Config{Warnings: env.warnings(), environ: environ, files: env.files, paths: env.paths}
	c.parse(env, v)
	c.parseEndpoint(env, v.Endpoint)
	c.parseProxies(env, environ)
	c.parseTracing(environ)
	if len(env.problems) > 0 {
		// A mistyped name is often why another variable is missing.
		for _, warning := range c.Warnings {
			env.problems = append(env.problems, errors.New("warning: "+warning))
		}
		return nil, errors.Join(env.problems...)
	}
	c.settings = c.listSettings(env, v)
	return c, nil
}

func (c *Config) parse(env *environment, v variables) {
	var err error
	c.DatabaseURL, c.ReplicationURL = v.DatabaseURL, cmp.Or(v.ReplicationURL, v.DatabaseURL)
	env.check(prefix+"DATABASE_URL", checkDSN(v.DatabaseURL))
	env.check(prefix+"REPLICATION_URL", checkDSN(v.ReplicationURL))
	c.Schema, err = parseSchema(v.Schema)
	env.check(prefix+"SCHEMA", err)
	c.Migrate, err = parseBool(v.Migrate)
	env.check(prefix+"MIGRATE", err)
	c.Table, c.Columns = v.Table, v.Columns
	_, err = source.Adoption{Table: v.Table}.Tables(c.Schema)
	env.check(prefix+"TABLE", err)
	if _, err = source.ParseColumns(v.Columns); v.Columns != "" && v.Table == "" {
		err = errors.New("maps the columns of no table: set OUTBOX_TABLE too")
	}
	env.check(prefix+"COLUMNS", err)
	c.Start, err = parseOptionalKeyword(v.Start, "beginning", "now")
	env.check(prefix+"START", err)
	c.Environment = v.Environment
	env.check(prefix+"ENVIRONMENT", checkLabel(v.Environment))
	c.Retention, err = parseRetention(v.Retention)
	env.check(prefix+"RETENTION", err)
	c.DeadRetention, err = parseRetention(v.DeadRetention)
	env.check(prefix+"DEAD_RETENTION", err)
	c.Keys, err = parseKeys(v.EncryptionKey)
	env.check(prefix+"ENCRYPTION_KEY", err)
	c.parseNetwork(env, v)
	c.parseAdmin(env, v)
	c.MaxInFlight, err = endpoint.ParseCount(v.MaxInFlight, maxInFlight)
	env.check(prefix+"MAX_IN_FLIGHT", err)
	c.ShutdownTimeout, err = endpoint.ParseDuration(v.ShutdownTimeout, 0, maxShutdownTimeout)
	env.check(prefix+"SHUTDOWN_TIMEOUT", err)
	c.HTTPAddr, err = parseHTTPAddr(v.HTTPAddr)
	env.check(prefix+"HTTP_ADDR", err)
	c.LogLevel, err = parseLevel(v.LogLevel)
	env.check(prefix+"LOG_LEVEL", err)
	c.LogFormat, err = parseOptionalKeyword(v.LogFormat, "json", "console")
	env.check(prefix+"LOG_FORMAT", err)
}

func (c *Config) parseEndpoint(env *environment, settings endpoint.Settings) {
	if !env.definesEndpoint() {
		return
	}
	var err error
	c.Endpoint, err = endpoint.New(endpoint.DefaultName, settings)
	problems, ok := errors.AsType[endpoint.Problems](err)
	if !ok {
		env.check(endpointPrefix+"*", err)
	}
	if err == nil && c.Endpoint.SignsWithPreviousOnly() {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%[1]sSECRET is not used yet: the %[2]s dialect has room for one secret, "+
			"so the previous one is used until you unset %[1]sPREVIOUS_SECRET, or make it the same", endpointPrefix, c.Endpoint.Dialect))
	}
	env.checkSettings(endpointPrefix, problems)
}
