package config

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

const (
	keySize      = 32
	maxKeys      = 16
	maxRetention = 3650 * 24 * time.Hour
	forever      = "forever"
)

// items splits a list at commas, spaces and line ends.
func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func parseKeys(text string) (endpoint.Keys, error) {
	var raw [][]byte
	for i, item := range items(text) {
		item = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(item, "="))
		key, err := base64.RawStdEncoding.DecodeString(item)
		if err != nil || len(key) != keySize {
			return nil, fmt.Errorf("key %d is not %d bytes in base64: make one with `outbox-relay keygen --encryption-key`", i+1, keySize)
		}
		raw = append(raw, key)
	}
	if len(raw) > maxKeys {
		return nil, fmt.Errorf("has %d keys, and the limit is %d: remove the oldest", len(raw), maxKeys)
	}
	return endpoint.NewKeys(raw...)
}

func maskKeys(keys endpoint.Keys) string {
	return strings.TrimSuffix(strings.Repeat("***,", len(keys)), ",")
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

// parseRetention returns 0 for forever. A typed 0 is refused: it could as well mean "keep nothing".
func parseRetention(text string) (time.Duration, error) {
	if strings.EqualFold(text, forever) {
		return 0, nil
	}
	d, err := endpoint.ParseDuration(text, time.Second, maxRetention)
	if err != nil {
		return 0, fmt.Errorf("%w, or %s", err, forever)
	}
	return d, nil
}

func formatRetention(d time.Duration) string {
	if d == 0 {
		return forever
	}
	return endpoint.FormatDuration(d)
}
