package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHTTPAddrAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]string{"": ":9753", "8080\r\n": ":8080", "OFF": "", "[::1]:80": "[::1]:80", "localhost:0": "localhost:0"} {
		addr, err := HTTPAddr([]string{"OUTBOX_HTTP_ADDR=" + text})
		require.NoError(t, err)
		require.Equal(t, want, addr)
		require.Equal(t, want, load(t, "OUTBOX_HTTP_ADDR="+text).HTTPAddr)
	}
	for _, text := range []string{"localhost", ":65536", "::1:80", "tcp://10.0.0.1:9753", "a b:80", ":"} {
		_, err := Load([]string{"OUTBOX_HTTP_ADDR=" + text})
		require.ErrorContains(t, err, "is not an address to listen on", text)
	}
}
