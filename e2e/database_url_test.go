package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestParametersOfLibpqThatTheDriverLacksAreIgnoredOnlyWhereThatIsSafe(t *testing.T) {
	w := harness.New(t)
	url := "OUTBOX_DATABASE_URL=" + w.Server.URL(w.Database)
	for _, parameter := range []string{"gssencmode=require", "sslcrl=revoked.pem", "schema=public"} {
		out := w.Command([]string{url + "&" + parameter}, "migrate")
		require.NotZero(t, out.Status, parameter)
		require.Contains(t, out.Stderr, "take it out of OUTBOX_DATABASE_URL", parameter)
	}

	w.Set(url + "&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5&tcp_user_timeout=9000" +
		"&gssencmode=disable&gssdelegation=0&gsslib=gssapi&sslcompression=0&fallback_application_name=shop&load_balance_hosts=random")
	w.Migrate()
	w.Run()
	w.Insert("k", "a")
	w.Receiver.Await("a")
}
