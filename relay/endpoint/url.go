package endpoint

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

const maxURL = 8 << 10

// parseURL never quotes the URL or passes on net/url's errors, which do.
func parseURL(text string) (*url.URL, error) {
	switch {
	case text == "":
		return nil, errors.New("is required: set it to the receiver's address, such as https://example.com/webhooks")
	case len(text) > maxURL:
		return nil, tooLong(text, maxURL)
	case strings.ContainsFunc(text, unicode.IsSpace):
		return nil, errors.New("holds a space or a line break: remove it, or write a space as %20")
	}
	u, err := url.Parse(text)
	// An @ after the # is the end of a password that the # has cut short.
	if err != nil || strings.Contains(u.Fragment, "@") {
		return nil, errors.New("is not a URL: write it as https://host:port/path, and percent-encode any of % / ? # in a password")
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must start with http:// or https://")
	}
	if u.Hostname() == "" {
		return nil, errors.New("has no host: write it as https://host/path")
	}
	if port := u.Port(); port != "" {
		if _, err := ParseCount(port, 65535); err != nil {
			return nil, errors.New("has a port that is not from 1 to 65535")
		}
	}
	if err := normalise(u); err != nil {
		return nil, err
	}
	return u, nil
}

// normalise spells a URL as it is sent, so that the address guard, DNS, TLS and
// the Host header all get one name, and equal addresses give equal fingerprints.
func normalise(u *url.URL) error {
	if name := u.Hostname(); beyondASCII.MatchString(name) {
		ascii, err := idna.Lookup.ToASCII(name)
		if err != nil || ascii == "" {
			return errors.New("has a host that is not a valid international name: check its spelling, or give its xn-- form")
		}
		u.Host = ascii + ":" + u.Port()
	}
	u.Host = strings.TrimSuffix(u.Host, ":")
	if !strings.Contains(u.Host, "%") { // an IPv6 zone is case-sensitive
		u.Host = strings.ToLower(u.Host)
	}
	u.Fragment, u.RawFragment = "", ""
	if u.Path == "" {
		u.Path = "/"
	}
	// net/url escapes the path but leaves the query raw, which servers such as Node's refuse.
	u.RawQuery = beyondASCII.ReplaceAllStringFunc(u.RawQuery, url.QueryEscape)
	return nil
}

var beyondASCII = regexp.MustCompile(`[[:^ascii:]]+`)

const maxPlainSegment = 20

var (
	plainSegment = regexp.MustCompile(`^(?:[a-z]*|v[0-9]{1,2})(?:[._-](?:[a-z]+|v[0-9]{1,2}))*$`)
	hexRun       = regexp.MustCompile(`[a-f]{7}`)
)

// shownURL is the URL for a listing, without its userinfo and query. Many services
// put a token in the path, so that is shown only for as long as it is plain words.
func (e *Endpoint) shownURL() string {
	shown := e.URL.Scheme + "://"
	if e.user != nil {
		shown += hidden + "@"
	}
	segments := strings.Split(e.URL.EscapedPath(), "/")
	if i := slices.IndexFunc(segments, mayBeToken); i >= 0 {
		segments = append(segments[:i], hidden)
	}
	shown += e.URL.Host + strings.Join(segments, "/")
	if e.URL.RawQuery != "" {
		shown += "?" + hidden
	}
	return shown
}

func mayBeToken(segment string) bool {
	return len(segment) > maxPlainSegment || !plainSegment.MatchString(segment) || hexRun.MatchString(segment)
}
