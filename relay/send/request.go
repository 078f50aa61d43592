package send

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// ipv6Zone means something on this host alone.
var ipv6Zone = regexp.MustCompile(`%.*]`)

// compose lays out the request.
func (x *exchange) compose(userAgent string, body [][]byte) (err error) {
	length := 0
	for _, piece := range body {
		length += len(piece)
	}
	x.head, err = x.appendHead(x.head, userAgent, length)
	for room := oneWrite; len(body) > 0 && len(body[0]) <= room; body = body[1:] {
		x.head, room = append(x.head, body[0]...), room-len(body[0])
	}
	x.body = body
	return err
}

// appendHead appends a POST's request line and headers.
func (x *exchange) appendHead(b []byte, userAgent string, length int) ([]byte, error) {
	p := &x.path
	host := p.ep.URL.Host
	if strings.Contains(host, "%") {
		host = ipv6Zone.ReplaceAllString(host, "]")
	}
	if !httpguts.ValidHostHeader(host) {
		return b, errors.New("the host in the endpoint's URL is not a valid name")
	}
	line := func(name, value string) {
		b = append(append(append(append(b, name...), ": "...), value...), "\r\n"...)
	}

	b = append(b, "POST "...)
	proxy := p.forwarder()
	if proxy != nil {
		b = append(append(b, "http://"...), host...)
	}
	// The URL was refused if it held a space or a control character.
	b = append(append(b, p.ep.URL.RequestURI()...), " HTTP/1.1\r\n"...)
	line("Host", host)
	line("Content-Length", strconv.Itoa(length))
	line("Content-Type", "application/json")
	if x.header["User-Agent"] == nil {
		line("User-Agent", userAgent)
	}
	if proxy != nil && proxy.User != nil {
		line("Proxy-Authorization", endpoint.BasicAuth(proxy.User))
	}
	for name, values := range x.header {
		for _, value := range values {
			// Each source of headers has checked its own. A line break here would forge a header, or a request.
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return b, errors.New("a header holds a character that HTTP does not allow")
			}
			line(name, value)
		}
	}
	return append(append(b, x.signed...), "\r\n"...), nil
}
