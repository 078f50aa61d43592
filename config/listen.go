package config

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// defaultHTTPAddr repeats the tag of variables.HTTPAddr, for HTTPAddr.
const defaultHTTPAddr = ":9753"

// HTTPAddr reads OUTBOX_HTTP_ADDR alone, so that no other variable can fail a health check. It is empty for off.
func HTTPAddr(environ []string) (string, error) {
	const name = prefix + "HTTP_ADDR"
	text, _, err := Lookup(environ, name)
	if err != nil {
		return "", err
	}
	addr, err := parseHTTPAddr(cmp.Or(text, defaultHTTPAddr))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return addr, nil
}

func parseHTTPAddr(text string) (string, error) {
	if strings.EqualFold(text, "off") {
		return "", nil
	}
	return ParseListenAddr(text, "")
}

var hostName = regexp.MustCompile(`^[\w.-]{0,253}$`)

// ParseListenAddr reads host:port, or a port alone, which is then on defaultHost.
func ParseListenAddr(text, defaultHost string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if !strings.Contains(text, ":") {
		host, port, err = defaultHost, text, nil
	}
	number, notPort := strconv.ParseUint(port, 10, 16)
	if _, notIP := netip.ParseAddr(host); err != nil || notPort != nil || notIP != nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("%.60q is not an address to listen on: write host:port, or :port for every interface, with a port up to 65535", text)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}
