package endpoint

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sethvargo/go-envconfig"
)

const (
	maxTimeout     = time.Hour
	maxConcurrency = 65536
)

// Settings are an endpoint's settings as people write them. An empty one takes
// its default. The tags are the one home of each name, default and description:
// help is for the flags too, and more is for docs/settings.md alone.
// The JSON names are sealed in users' databases, and so never change.
type Settings struct {
	URL            string `json:"url,omitempty" env:"URL" secret:"true" help:"Where to POST events. A user and password in it become Basic authentication." more:"{http} or {https}, up to 8 KiB. A non-ASCII host is sent and shown in its {xn--} form; other non-ASCII text is percent-encoded."`
	Secret         string `json:"secret,omitempty" env:"SECRET" secret:"true" help:"Signs each request. Make one with outbox-relay keygen." more:"Each dialect has its own [form](dialects.md#secrets)."`
	PreviousSecret string `json:"previous_secret,omitempty" env:"PREVIOUS_SECRET" secret:"true" help:"The old secret during a rotation. It signs beside the secret, or instead of it where the dialect allows one signature." more:"See [rotation](dialects.md#rotation)."`
	Dialect        string `json:"dialect,omitempty" env:"DIALECT, default=standard" help:"Whose signatures and headers to send, such as standard, stripe or github." more:"The [others](dialects.md) are {svix}, {gitlab}, {gitlab-token}, {slack} and {shopify}."`
	Format         string `json:"format,omitempty" env:"FORMAT, default=native" help:"The body: native for the dialect's envelope, or raw for the payload alone." more:"See [bodies](dialects.md#bodies)."`
	Options        string `json:"options,omitempty" env:"OPTIONS" help:"What the dialect needs besides, such as api_version=2026-07,shop_domain=a.myshopify.com." more:"Each [option](dialects.md#options) has a default."`
	Types          string `json:"types,omitempty" env:"TYPES, default=*" help:"The event types to send, such as order.*,user.created." more:"See [types](#types)."`
	Filter         string `json:"filter,omitempty" env:"FILTER" help:"A CEL expression that chooses events, such as payload.total > 100." more:"See [filters](filters.md)."`
	Retry          string `json:"retry,omitempty" env:"RETRY, default=1s,5s,30s,2m,5m,30m,2h,5h,10h,14h,20h,24h" help:"The wait before each retry, a vendor's name, or none." more:"See [retries](#retries)."`
	Timeout        string `json:"timeout,omitempty" env:"TIMEOUT, default=15s" help:"The time allowed for a whole request." more:"From DNS to the response: {1ms} to {1h}."`
	Concurrency    string `json:"concurrency,omitempty" env:"CONCURRENCY, default=64" help:"The most requests in flight to the endpoint." more:"Up to 65536."`
	Rate           string `json:"rate,omitempty" env:"RATE, default=none" help:"The most requests in a period, such as 100/s or 30/m, or none." more:"The period is {s}, {m} or {h}."`
	Ordering       string `json:"ordering,omitempty" env:"ORDERING, default=key" help:"key sends events that share a key one at a time, in order; none does not."`
	Headers        string `json:"headers,omitempty" env:"HEADERS" secret:"true" help:"Headers for every request: Name: value, one a line, or a JSON object." more:"Up to 16 KiB: see [headers](#headers)."`
	CA             string `json:"ca,omitempty" env:"CA" secret:"true" help:"The only authorities to trust for the receiver's certificate, in PEM." more:"See [TLS](security.md#tls)."`
	ClientCert     string `json:"client_cert,omitempty" env:"CLIENT_CERT" secret:"true" help:"A certificate to present to the receiver, with its chain, in PEM."`
	ClientKey      string `json:"client_key,omitempty" env:"CLIENT_KEY" secret:"true" help:"That certificate's private key, in PEM."`
}

// Problem is one wrong setting. It never shows a secret.
type Problem struct {
	Setting string // such as "previous-secret"
	Err     error
}

// Problems is the error that New returns: every wrong setting.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Setting + ": " + p.Err.Error()
	}
	return strings.Join(lines, "\n")
}

func (ps *Problems) add(setting string, err error) {
	if err != nil {
		*ps = append(*ps, Problem{Setting: setting, Err: err})
	}
}

// New checks the settings and builds an endpoint. Its error is a Problems.
func New(name string, s Settings) (*Endpoint, error) {
	s.fillIn()
	var (
		e        = &Endpoint{Name: name}
		problems Problems
		err      error
	)
	e.URL, err = parseURL(s.URL)
	problems.add("url", err)
	problems = append(problems, e.setSigning(s)...)
	route, wrong := parseRoute(s.Types, s.Filter)
	e.Route, problems = route, append(problems, wrong...)
	if e.Retry = defaultSchedule(); s.Retry != defaults().Retry {
		e.Retry, err = parseSchedule(s.Retry)
		problems.add("retry", err)
	}
	e.Timeout, err = ParseDuration(s.Timeout, time.Millisecond, maxTimeout)
	problems.add("timeout", err)
	e.Concurrency, err = ParseCount(s.Concurrency, maxConcurrency)
	problems.add("concurrency", err)
	e.Rate, err = parseRate(s.Rate)
	problems.add("rate", err)
	ordering, err := ParseKeyword(s.Ordering, "key", "none")
	problems.add("ordering", err)
	e.Ordered = ordering == "key"
	problems.add("headers", e.setHeaders(s.Headers))
	problems = append(problems, e.setTLS(s)...)

	if len(problems) > 0 {
		return nil, problems
	}
	e.user, e.URL.User = e.URL.User, nil // now in Headers
	return e, nil
}

// defaults are read from the tags once, since thousands of endpoints may be built.
var defaults = sync.OnceValue(func() (s Settings) {
	err := envconfig.ProcessWith(context.Background(), &envconfig.Config{Target: &s, Lookuper: envconfig.MapLookuper(nil)})
	if err != nil {
		panic(err) // only for a malformed tag
	}
	return s
})

// defaultSchedule is shared, for the same reason.
var defaultSchedule = sync.OnceValue(func() Schedule {
	s, _ := parseSchedule(defaults().Retry)
	return s
})

// fillIn trims each setting, and gives those left empty their defaults.
func (s *Settings) fillIn() {
	fields, fallback := reflect.ValueOf(s).Elem(), reflect.ValueOf(defaults())
	for i := range fields.NumField() {
		fields.Field(i).SetString(cmp.Or(strings.TrimSpace(fields.Field(i).String()), fallback.Field(i).String()))
	}
}

// Masked returns the effective settings in a form that is safe to show.
func (e *Endpoint) Masked() Settings {
	s := Settings{
		URL:         e.Origin(),
		Secret:      hidden,
		Dialect:     string(e.Dialect),
		Format:      string(e.Format),
		Options:     e.Options,
		Types:       e.Route.Types.String(),
		Filter:      e.Route.Filter.String(),
		Retry:       e.Retry.String(),
		Timeout:     FormatDuration(e.Timeout),
		Concurrency: strconv.Itoa(e.Concurrency),
		Rate:        formatRate(e.Rate),
		Ordering:    "none",
	}
	if e.Stored {
		s.URL = e.shownURL()
	}
	s.CA, s.ClientCert, s.ClientKey = e.TLS.Masked()
	if e.rotating(time.Now()) {
		s.PreviousSecret = hidden
	}
	if e.Ordered {
		s.Ordering = "key"
	}
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		headers = append(headers, name+": "+hidden)
	}
	s.Headers = strings.Join(headers, ", ")
	return s
}
