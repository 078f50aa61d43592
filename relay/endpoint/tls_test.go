package endpoint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/testcert"
)

func TestPEMAsPeopleGiveIt(t *testing.T) {
	ann, ca := testcert.New(t, "ann"), testcert.New(t, "ca")
	clean := mustBuild(t, Settings{CA: ca.Cert + ann.Cert, ClientCert: ann.Cert, ClientKey: ann.Key})
	typed := mustBuild(t, Settings{
		CA: strings.ReplaceAll("# ours\n"+ca.Cert+ann.Cert, "\n", "\r\n"), ClientCert: ann.Key + ann.Cert, ClientKey: strings.ReplaceAll(ann.Cert+ann.Key, "\n", `\n`),
	})
	require.Equal(t, clean.Fingerprint(), typed.Fingerprint())
	require.NotEqual(t, clean.Fingerprint(), mustBuild(t, Settings{CA: ca.Cert + ann.Cert + ann.Cert}).Fingerprint())
	shown := typed.Masked()
	require.Equal(t, []string{`"CN=ca" until 2099-01-01, and 1 more`, `"CN=ann" until 2099-01-01`, "***"}, []string{shown.CA, shown.ClientCert, shown.ClientKey})
}

func TestWrongCertificatesAreRefused(t *testing.T) {
	ann, bob := testcert.New(t, "ann"), testcert.New(t, "bob")
	for want, s := range map[string]Settings{
		"^ca: .*not its path":            {CA: "/etc/ca.pem"},
		"^ca: is not whole":              {CA: bob.Cert + ann.Cert[:100]},
		"^ca: .*the limit":               {CA: strings.Repeat(ann.Cert, 200)},
		"^client-cert: is required":      {ClientKey: ann.Key},
		"^client-cert: is not whole":     {ClientCert: ann.Key, ClientKey: ann.Cert},
		"^client-key: is required":       {ClientCert: ann.Cert},
		"^client-key: .*belong together": {ClientCert: ann.Cert, ClientKey: bob.Key},
		"^client-key: has a passphrase":  {ClientCert: ann.Cert, ClientKey: strings.ReplaceAll(ann.Key, "PRIVATE", "ENCRYPTED PRIVATE")},
		"^url: .*https://":               {URL: "http://receiver.test", CA: ann.Cert},
	} {
		_, err := build(s)
		require.Error(t, err, want)
		require.Regexp(t, want, err.Error())
		require.NotContains(t, err.Error(), strings.Split(ann.Key, "\n")[2])
	}
}
