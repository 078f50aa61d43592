package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpproxy"

	"github.com/outbox-relay/outbox-relay/internal/testcert"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

func TestAllowedNetworks(t *testing.T) {
	c := load(t, "OUTBOX_ALLOW_NETWORKS=10.2.0.0/16, 192.168.1.7\r\nFD00::/8,")
	require.Contains(t, c.Settings(), Setting{Name: "OUTBOX_ALLOW_NETWORKS", Value: "10.2.0.0/16,192.168.1.7/32,fd00::/8"})
	for _, text := range []string{"localhost", "10.0.0.0/33", "10.2.3.4/8", "::ffff:10.0.0.1", "fe80::1%eth0", "010.0.0.0/8"} {
		require.Equal(t, []string{"OUTBOX_ALLOW_NETWORKS"}, refused(t, "OUTBOX_ALLOW_NETWORKS="+text))
	}
}

func TestProxyVariables(t *testing.T) {
	c := load(t, "HTTP_PROXY=proxy.test:3128\n", "https_proxy=HTTPS://ann:MARK@a.test", "HTTPS_PROXY=http://b.test", "no_proxy=a.test .b.test")
	require.Equal(t, httpproxy.Config{HTTPProxy: "http://proxy.test:3128", HTTPSProxy: "https://ann:MARK@a.test", NoProxy: "a.test,.b.test"}, c.Network.Proxy)
	require.Contains(t, c.Settings(), Setting{Name: "HTTPS_PROXY", Value: "https://a.test"})
	for _, text := range []string{"ftp://MARK", "http://", "http://ann:MARK%@h", "http://ann:1/MARK@h", "h:99999"} {
		require.Equal(t, []string{"https_proxy"}, refused(t, "https_proxy="+text))
	}
}

func TestRelaysCertificates(t *testing.T) {
	id := testcert.New(t, "relay")
	cert := "OUTBOX_CLIENT_CERT_FILE=" + writeFile(t, id.Cert)
	require.Subset(t, load(t, cert, "OUTBOX_CLIENT_KEY="+id.Key).Settings(), []Setting{
		{Name: "OUTBOX_CLIENT_CERT", Value: `"CN=relay" until 2099-01-01`}, {Name: "OUTBOX_CLIENT_KEY", Value: "***"},
	})
	require.Equal(t, []string{"OUTBOX_CA", "OUTBOX_CLIENT_KEY"}, refused(t, cert, "OUTBOX_CA=MARK"))
}

func TestEncryptionKeys(t *testing.T) {
	first, second := strings.Repeat("MARK", 10)+"+/A=", strings.Repeat("A", 43)+"="
	sealed, err := load(t, "OUTBOX_ENCRYPTION_KEY="+first).Keys.Seal(endpoint.Stored{})
	require.NoError(t, err)
	for _, entry := range []string{
		"=" + second + ", " + first, "=" + second + "," + strings.Replace(first, "+/A=", "-_A", 1), "_FILE=" + writeFile(t, second+"\r\n"+first+"\r\n"),
	} {
		c := load(t, "OUTBOX_ENCRYPTION_KEY"+entry)
		_, stale, err := c.Keys.Open("", "", sealed)
		require.NoError(t, err)
		require.True(t, stale)
		require.NotContains(t, fmt.Sprint(c.Settings()), "MARK")
	}
	for _, text := range []string{first[:32], first + ",MARK", testSecret, ",", strings.Repeat(first+",", maxKeys+1)} {
		require.Equal(t, []string{"OUTBOX_ENCRYPTION_KEY"}, refused(t, "OUTBOX_ENCRYPTION_KEY="+text))
	}
}

func TestPortalBesideAllowedNetworksAsksForAChoice(t *testing.T) {
	both := []string{"OUTBOX_ALLOW_NETWORKS=10.2.0.0/16", "OUTBOX_PORTAL_URL=https://webhooks.example.com", "OUTBOX_ADMIN_TOKEN=0123456789abcdef"}
	warnings := load(t, both...).Warnings
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "OUTBOX_PORTAL_PUBLIC_ONLY")
	require.Empty(t, load(t, append(both, "OUTBOX_PORTAL_PUBLIC_ONLY=false")...).Warnings)
}
