package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestWrongSettingsStopTheRelayAndAreAllNamed(t *testing.T) {
	w := harness.New(t)
	wrong := []string{"OUTBOX_DATABASE_URL=", "OUTBOX_ENDPOINT_SECRET=hunter2", "OUTBOX_ENDPOINT_TIMEOUT=15", "OUTBOX_MAX_IN_FLIGHT=many"}
	out := w.Command(wrong, "run")

	require.Equal(t, 2, out.Status)
	for _, setting := range wrong {
		name, _, _ := strings.Cut(setting, "=")
		require.Contains(t, out.Stderr, name)
	}
	require.NotContains(t, out.Stderr, "hunter2")
	require.Equal(t, 2, w.Command(nil, "run", "--no-such-flag").Status)
}

func TestKubernetesServiceVariablesAreIgnoredButATypoIsNamed(t *testing.T) {
	w := harness.New(t)
	relay := w.Run("OUTBOX_RELAY_PORT=tcp://127.0.0.1:8080", "OUTBOX_RELAY_SERVICE_HOST=127.0.0.1",
		"OUTBOX_RELAY_PORT_8080_TCP=tcp://127.0.0.1:8080", "OUTBOX_PORT=tcp://127.0.0.1:8080", "OUTBOX_ENDPONT_TIMEOUT=1s")

	require.Contains(t, relay.Log(), "OUTBOX_ENDPONT_TIMEOUT")
	require.NotContains(t, relay.Log(), "_PORT")
	require.NotContains(t, relay.Log(), "SERVICE_HOST")
}

func TestSecretFilesMayEndInALineBreak(t *testing.T) {
	w := harness.New(t)
	fromFile := func(name, content string) []string {
		path := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return []string{name + "=", name + "_FILE=" + path}
	}
	out := w.Command(fromFile("OUTBOX_ENDPOINT_SECRET", "\n"), "run")
	require.Equal(t, 2, out.Status)
	require.Contains(t, out.Stderr, "empty")

	w.Set(fromFile("OUTBOX_ENDPOINT_SECRET", harness.Secret+"\r\n")...)
	w.Set(fromFile("OUTBOX_DATABASE_URL", w.Server.URL(w.Database)+"\n")...)
	w.Run()
	w.Insert("", "e")
	w.Receiver.Await("e")
}

func TestNoSecretOrPayloadReachesTheLogTheLedgerOrAListing(t *testing.T) {
	w := harness.New(t)
	endpoint := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Webhook-Id") {
		case "echo":
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprintln(w, "cannot POST", r.URL, r.Header["Authorization"], r.Header["X-Api-Key"])
		case "redirect":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		default:
			panic(http.ErrAbortHandler)
		}
	})
	w.Set("OUTBOX_ENDPOINT_URL="+strings.Replace(endpoint, "//", "//user:MARKER1@", 1)+"/hooks/MARKER2?token=MARKER3",
		"OUTBOX_ENDPOINT_HEADERS=X-Api-Key: MARKER4", "OUTBOX_ENDPOINT_RETRY=1ms", "OUTBOX_LOG_LEVEL=debug")
	relay := w.Run()
	w.Exec(`INSERT INTO outbox.events (id, type, payload) SELECT unnest('{echo,redirect,hang-up}'::text[]), 'test', '["MARKER5"]'`)
	w.Until(`SELECT dead = 3 FROM outbox.status`)
	relay.Stop()

	database, err := url.Parse(w.Server.URL(w.Database))
	require.NoError(t, err)
	password, _ := database.User.Password()
	refused := w.Start("OUTBOX_DATABASE_URL=" + strings.Replace(database.String(), password, "MARKER6", 1))
	refused.AwaitLog("password authentication failed")
	malformed := w.Command([]string{"OUTBOX_DATABASE_URL=postgres://u:MARKER7@h:port/d", "OUTBOX_ENDPOINT_URL=ftp://h/MARKER8"}, "run")
	require.Equal(t, 2, malformed.Status)
	dump, err := w.Server.Command(t.Context(), "pg_dump", "--data-only", "--exclude-table=outbox.events", "--exclude-table=outbox.parcels", w.Database).Output()
	require.NoError(t, err)
	require.Contains(t, string(dump), "cannot POST")

	for _, text := range []string{
		relay.Log(), refused.Log(), malformed.Stderr, string(dump), w.Must("config"), w.Must("config", "--json"), w.Must("status"), w.Must("doctor"),
	} {
		for _, secret := range []string{"MARKER", password, strings.TrimPrefix(harness.Secret, "whsec_"), "dXNlcjpNQVJLRVIx"} {
			require.NotContains(t, text, secret)
		}
	}
}

func TestCommandsThatNeedNoDatabase(t *testing.T) {
	w := harness.New(t)
	w.Env = nil
	require.NotEmpty(t, strings.TrimSpace(w.Must("version")))
	require.Contains(t, w.Must("schema"), `CREATE TABLE "outbox".events`)
	require.Contains(t, w.Must("config"), "OUTBOX_MAX_IN_FLIGHT")
	for _, command := range []string{"version", "config", "keygen"} {
		require.True(t, json.Valid([]byte(w.Must(command, "--json"))), command)
	}

	secret := strings.TrimSpace(w.Must("keygen"))
	_, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	require.NotEqual(t, secret, strings.TrimSpace(w.Must("keygen")))
}
