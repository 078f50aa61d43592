package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

func (c *Config) parseNetwork(env *environment, v variables) {
	var err error
	c.Network.Allow, err = parseNetworks(v.AllowNetworks)
	env.check(prefix+"ALLOW_NETWORKS", err)
	c.Network.PortalPublicOnly, err = parseBool(v.PortalPublicOnly)
	env.check(prefix+"PORTAL_PUBLIC_ONLY", err)
	if v.AllowNetworks != "" && v.PortalURL != "" && !env.has(prefix+"PORTAL_PUBLIC_ONLY") {
		c.Warnings = append(c.Warnings, "customers in the portal can send requests to all of OUTBOX_ALLOW_NETWORKS: "+
			"set OUTBOX_PORTAL_PUBLIC_ONLY to true, or to false if they should")
	}
	c.Network.ProxyGuards, err = parseBool(v.ProxyGuards)
	env.check(prefix+"PROXY_GUARDS", err)
	var problems endpoint.Problems
	c.Network.TLS, problems = endpoint.ParseTLS(v.CA, v.ClientCert, v.ClientKey)
	env.checkSettings(prefix, problems)
}

// parseProxies reads the standard variables. Go would go without a proxy, in silence, where it can't read one.
func (c *Config) parseProxies(env *environment, environ []string) {
	values := lookUpAll(environ)
	lookUp := func(name string) (string, string) {
		if lower := strings.ToLower(name); values[lower] != "" {
			name = lower // which comes first, as in curl
		}
		return name, values[name]
	}
	proxy := func(name string) string {
		name, value := lookUp(name)
		value, err := parseProxy(value)
		env.check(name, err)
		return value
	}
	c.Network.Proxy.HTTPProxy, c.Network.Proxy.HTTPSProxy = proxy("HTTP_PROXY"), proxy("HTTPS_PROXY")
	_, exceptions := lookUp("NO_PROXY")
	c.Network.Proxy.NoProxy = strings.Join(items(exceptions), ",")
}

func parseProxy(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	// An @ after the host is the end of a password that was cut short.
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return "", errors.New("is not a URL: write it as http://user:password@host:port, and percent-encode any of % / ? # in the password")
	}
	if _, err := endpoint.ParseCount(cmp.Or(u.Port(), "1"), 65535); err != nil {
		return "", errors.New("has a port that is not from 1 to 65535")
	}
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return "", errors.New("must start with http://, https:// or socks5://")
	}
	return u.String(), nil
}

// proxySettings lists the proxy variables that are set, without their credentials.
func (c *Config) proxySettings() []Setting {
	origin := func(text string) string {
		if u, err := url.Parse(text); err == nil && text != "" {
			return u.Scheme + "://" + u.Host
		}
		return ""
	}
	p := c.Network.Proxy
	return slices.DeleteFunc([]Setting{
		{Name: "HTTP_PROXY", Value: origin(p.HTTPProxy)}, {Name: "HTTPS_PROXY", Value: origin(p.HTTPSProxy)}, {Name: "NO_PROXY", Value: p.NoProxy},
	}, func(s Setting) bool { return s.Value == "" })
}

// parseNetworks reads CIDR ranges and single addresses.
func parseNetworks(text string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, item := range items(text) {
		network, err := netip.ParsePrefix(item)
		if addr, notAddr := netip.ParseAddr(item); notAddr == nil && addr.Zone() == "" {
			network, err = addr.Prefix(addr.BitLen())
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%.50q is not an address or a CIDR range: write a list such as 10.0.0.0/8,fd00::/8", item)
		case network.Addr().Is4In6():
			return nil, fmt.Errorf("%q is IPv4 in IPv6's form: write it as IPv4, which covers both", item)
		case network != network.Masked():
			// It may be a slip that would allow far more than was meant.
			return nil, fmt.Errorf("%q is not the start of its range: write %s for the range, or %s for the one address", item, network.Masked(), network.Addr())
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func formatNetworks(networks []netip.Prefix) string {
	texts := make([]string, len(networks))
	for i, network := range networks {
		texts[i] = network.String()
	}
	return strings.Join(texts, ",")
}
