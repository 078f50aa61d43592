package admin

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Portal makes links, and turns one into the only means that a customer has: a Tenant.
type Portal struct {
	admin *Admin
	key   func() []byte

	requests, heavy turns
	places          chan struct{} // has an element for each heavy operation under way
}

// Portal signs its links with what key returns.
func (a *Admin) Portal(key func() []byte) *Portal {
	return &Portal{admin: a, key: key, requests: turns{each: requestsEach}, heavy: turns{each: heavyEach}, places: make(chan struct{}, heavyInAll)}
}

// NewLink asks for a link. Only Tenant is required.
type NewLink struct {
	Tenant    string
	ExpiresIn string // such as 30m
	// Title heads the pages, and ReturnURL leads back to the application.
	Title, ReturnURL string
	// Types are offered beside those of the tenant's events.
	Types                        []string
	MaxEndpoints, MaxConcurrency int
}

// Grant is what a link says. Its holder can read it, and can't change it.
type Grant struct {
	Tenant         string    `json:"t"`
	Expires        time.Time `json:"x"`
	Title          string    `json:"n,omitempty"`
	ReturnURL      string    `json:"r,omitempty"`
	Types          []string  `json:"y,omitempty"`
	MaxEndpoints   int       `json:"e"`
	MaxConcurrency int       `json:"c"`
}

const (
	maxLifetime = 24 * time.Hour
	maxTitle    = 100
	// maxToken leaves room for a cookie's name in the 4096 bytes that browsers keep.
	maxToken = 4000
)

// Link returns a link's token, and when it expires. It needs no database.
func (p *Portal) Link(q NewLink) (token string, expires time.Time, err error) {
	lifetime, err := endpoint.ParseDuration(cmp.Or(strings.TrimSpace(q.ExpiresIn), "1h"), time.Second, maxLifetime)
	if err != nil {
		err = &Invalid{"expires-in", err}
	}
	g := Grant{
		Tenant: q.Tenant, Expires: time.Now().Add(lifetime).UTC().Truncate(time.Millisecond),
		Title: strings.TrimSpace(q.Title), ReturnURL: strings.TrimSpace(q.ReturnURL), Types: q.Types,
		MaxEndpoints: cmp.Or(q.MaxEndpoints, 10), MaxConcurrency: cmp.Or(q.MaxConcurrency, 16),
	}
	if err := errors.Join(err, g.check()); err != nil {
		return "", time.Time{}, err
	}
	text, _ := json.Marshal(g) // its time is in range
	body := base64.RawURLEncoding.EncodeToString(text)
	if token = body + "." + p.signature(body); len(token) > maxToken {
		return "", time.Time{}, invalid("event-types", "with the other fields make a link of %d bytes, and a cookie holds %d: give fewer", len(token), maxToken)
	}
	return token, g.Expires, nil
}

func (g Grant) check() error {
	var problems []error
	unless := func(ok bool, problem error) {
		if !ok {
			problems = append(problems, problem)
		}
	}
	if g.Tenant == "" || g.Tenant == "*" {
		problems = append(problems, invalid("tenant", "must name the one tenant that the link is for"))
	} else {
		problems = append(problems, checkOwner(NewEndpoint{Tenant: g.Tenant}))
	}
	unless(isLine(g.Title, maxTitle), notALine("title", maxTitle))
	unless(g.MaxEndpoints >= 1 && g.MaxEndpoints <= 1000, invalid("max-endpoints", "must be from 1 to 1000"))
	unless(g.MaxConcurrency >= 1 && g.MaxConcurrency <= 256, invalid("max-concurrency", "must be from 1 to 256"))
	back, err := url.Parse(g.ReturnURL)
	unless(g.ReturnURL == "" || err == nil && back.Host != "" && (back.Scheme == "https" || back.Scheme == "http"),
		invalid("return-url", "must be a URL that starts with https:// or http://"))
	for _, t := range g.Types {
		unless(offerable(t), invalid("event-types", "%.40q can't be offered: give one type or pattern an item, and none that starts with %s", t, operatorTypes))
	}
	return errors.Join(problems...)
}

func (p *Portal) mac(purpose, text string) []byte {
	mac := hmac.New(sha256.New, p.key())
	mac.Write([]byte(purpose + "\x00" + text))
	return mac.Sum(nil)
}

func (p *Portal) signature(body string) string {
	return base64.RawURLEncoding.EncodeToString(p.mac("link", body))
}

// Why a token opens nothing.
var (
	ErrBadLink     = errors.New("the link is not valid")
	ErrExpiredLink = errors.New("the link has expired")
)

// Open checks a link's token.
func (p *Portal) Open(token string) (*Tenant, error) {
	body, signature, _ := strings.Cut(token, ".")
	if len(token) > maxToken || !hmac.Equal([]byte(signature), []byte(p.signature(body))) {
		return nil, ErrBadLink
	}
	var g Grant
	text, err := base64.RawURLEncoding.DecodeString(body)
	if err != nil || json.Unmarshal(text, &g) != nil || g.Tenant == "" {
		return nil, ErrBadLink
	}
	if !time.Now().Before(g.Expires) {
		return nil, ErrExpiredLink
	}
	return &Tenant{grant: g, portal: p, admin: p.admin.confinedTo(g.Tenant)}, nil
}

// Grant is what the tenant's link says.
func (t *Tenant) Grant() Grant { return t.grant }

// Alias stands for the tenant in addresses, and tells a reader of logs nothing about it.
func (t *Tenant) Alias() string {
	return hex.EncodeToString(t.portal.mac("alias", t.grant.Tenant)[:10])
}

// FormToken is known only to the tenant's pages.
func (t *Tenant) FormToken() string { return hex.EncodeToString(t.portal.mac("form", t.grant.Tenant)) }
