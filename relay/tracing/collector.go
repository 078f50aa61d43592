package tracing

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"
)

const exportMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

// collector is an OTLP client, for one goroutine. A unary gRPC call is an HTTP/2 POST, so net/http serves for both protocols.
type collector struct {
	*Options
	url    string
	header http.Header
	client *http.Transport // which follows no redirect, so the headers go nowhere else
	zip    *gzip.Writer
}

func newCollector(o *Options, version string) *collector {
	c := &collector{
		Options: o, url: o.URL.String(), header: http.Header{"User-Agent": {"outbox-relay/" + version}},
		client: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, IdleConnTimeout: time.Minute, DisableCompression: true},
	}
	maps.Copy(c.header, o.Headers)
	encoding := "Content-Encoding"
	c.header.Set("Content-Type", "application/x-protobuf")
	if o.GRPC {
		c.url, encoding = o.URL.Scheme+"://"+o.URL.Host+exportMethod, "Grpc-Encoding"
		c.header.Set("Content-Type", "application/grpc")
		c.header.Set("Te", "trailers")
		c.client.Protocols = new(http.Protocols)
		c.client.Protocols.SetHTTP2(true)
		c.client.Protocols.SetUnencryptedHTTP2(true)
		// Or a connection that died in silence would be used until TCP gave up on it.
		c.client.HTTP2 = &http.HTTP2Config{SendPingTimeout: 2 * time.Minute}
		if o.URL.Scheme == "http" {
			c.client.Proxy = nil // a proxy would not take HTTP/2 in the clear
		}
	}
	if o.Gzip {
		c.zip = gzip.NewWriter(nil)
		c.header.Set(encoding, "gzip")
	}
	return c
}

// post sends one request. again says whether OTLP allows a failed one to be repeated.
func (c *collector) post(ctx context.Context, request message) (again bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(c.frame(request)))
	if err != nil {
		return false, err
	}
	req.Header = c.header
	res, err := c.client.RoundTrip(req)
	if err != nil {
		return true, err
	}
	defer res.Body.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(res.Body, 64<<10))
	switch status := cmp.Or(res.Trailer.Get("Grpc-Status"), res.Header.Get("Grpc-Status")); {
	case res.StatusCode/100 != 2:
		return slices.Contains([]int{429, 502, 503, 504}, res.StatusCode), fmt.Errorf("the collector answered %d", res.StatusCode)
	case !c.GRPC || status == "0":
		return false, nil
	case err != nil:
		return true, err
	default:
		return slices.Contains([]string{"1", "4", "10", "11", "14", "15"}, status), fmt.Errorf("the collector answered with gRPC status %.5q", status)
	}
}

func (c *collector) frame(body []byte) []byte {
	var compressed byte
	if c.Gzip {
		var b bytes.Buffer
		c.zip.Reset(&b)
		_, _ = c.zip.Write(body) // a buffer takes it all
		_ = c.zip.Close()
		body, compressed = b.Bytes(), 1
	}
	if !c.GRPC {
		return body
	}
	return append(binary.BigEndian.AppendUint32([]byte{compressed}, uint32(len(body))), body...)
}
