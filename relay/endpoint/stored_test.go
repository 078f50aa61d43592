package endpoint

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

func testKeys(t testing.TB, fills ...byte) Keys {
	var raw [][]byte
	for _, fill := range fills {
		raw = append(raw, bytes.Repeat([]byte{fill}, 32))
	}
	keys, err := NewKeys(raw...)
	require.NoError(t, err)
	return keys
}

func testStored() Stored {
	return Stored{Name: "shop", Tenant: "acme", Settings: Settings{URL: testURL, Secret: testSecret}}
}

func TestAnyKeyOpensAndTheFirstSeals(t *testing.T) {
	sealed, err := testKeys(t, 1, 2).Seal(testStored())
	require.NoError(t, err)
	require.NotContains(t, string(sealed), "whsec_")
	for want, keys := range map[bool]Keys{false: testKeys(t, 1), true: testKeys(t, 2, 1)} {
		opened, stale, err := keys.Open("shop", "acme", sealed)
		require.NoError(t, err)
		require.Equal(t, testStored(), opened)
		require.Equal(t, want, stale)
	}
	_, _, err = testKeys(t, 2).Open("shop", "acme", sealed)
	require.ErrorContains(t, err, "add the key")
	_, _, err = Keys{}.Open("shop", "acme", sealed)
	require.ErrorIs(t, err, errNoKey)
	_, err = Keys{}.Seal(testStored())
	require.ErrorIs(t, err, errNoKey)
}

func TestSealedSettingsCanBeNeitherChangedNorMoved(t *testing.T) {
	keys := testKeys(t, 1)
	sealed, err := keys.Seal(testStored())
	require.NoError(t, err)
	refuse := func(name, tenant string, sealed []byte) {
		_, _, err := keys.Open(name, tenant, sealed)
		require.Error(t, err)
	}
	refuse("other", "acme", sealed)
	refuse("shop", "", sealed)
	refuse("shopa", "cme", sealed)
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		refuse("shop", "acme", changed)
		refuse("shop", "acme", sealed[:i])
	}
}

// Users' databases hold values like this one, so it is never made again.
const sealedInFormat1 = "ATAxMjM0NTY3ODlhYugVGw9G6sK669hs2rUBlpibvceYZmT9LL0sDp9xP7+FIurffnuUmbwGwOwxY1tDzxZyH7LMmX/lPk8TTITHFIJK+ZQMyg7C" +
	"RxELCjQ8OGawmJ7DvQ+/fIhLbzLJS1xp2HnzrKaN+/ifTtzFYoGASxm+4Lpb5GEz5+m5OKQY44FadUcVLk4h4aEod55UWYt1lWL4MC33V780LC5u" +
	"ZMsg35E0i73741r0nKunZIAWpp0gOXizQbC4GzHmmz2z7mW/JKxDlSufOSjKnXdRKCzEPdF9gqUHxjbnVffkURce1Q6EvulI7XIG/4PuSWbS202g" +
	"kcfeAL0lHFibl8ozgm4BK4M4vAO7Lhm/jOH1BdnzdE5J293E0afHMQ9ytx1aspBZ3A9FDSeLC8PKxXJHOKAhSw0TTtc2fw=="

func TestFormat1Opens(t *testing.T) {
	sealed, err := base64.StdEncoding.DecodeString(sealedInFormat1)
	require.NoError(t, err)
	opened, _, err := testKeys(t, 1).Open("shop", "acme", sealed)
	require.NoError(t, err)
	require.Equal(t, Stored{Name: "shop", Tenant: "acme", PreviousUntil: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Settings: Settings{
		URL: "a", Secret: "b", PreviousSecret: "c", Dialect: "d", Format: "e", Options: "f", Types: "g", Filter: "h", Retry: "i",
		Timeout: "j", Concurrency: "k", Rate: "l", Ordering: "m", Headers: "n", CA: "o", ClientCert: "p", ClientKey: "q",
	}}, opened)
}

func TestSettingOfALaterReleaseIsNotIgnored(t *testing.T) {
	keys := testKeys(t, 1)
	sealed := keys[0].Seal([]byte{sealedFormat}, nil, []byte(`{"settings": {"url": "a", "redact": "MARK"}}`), testStored().owner())
	_, _, err := keys.Open("shop", "acme", sealed)
	require.ErrorContains(t, err, "upgrade")
	require.NotContains(t, err.Error(), "MARK")
}

func TestPreviousSecretStopsSigningOnTime(t *testing.T) {
	for dialect, header := range map[string]string{"standard": "Webhook-Signature", "github": "X-Hub-Signature-256"} {
		end := time.Now().Add(time.Hour)
		sign := func(previous string, until, at time.Time) string {
			settings := Settings{URL: testURL, Dialect: dialect, Secret: testSecret, PreviousSecret: previous}
			e, err := Stored{Name: "shop", Settings: settings, PreviousUntil: until}.Endpoint()
			require.NoError(t, err)
			h := http.Header{}
			require.NoError(t, e.Signer(at).Sign(h, signer.Message{ID: "a", Type: "b", Time: end}))
			return h.Get(header)
		}
		rotating, alone := sign(otherSecret, time.Time{}, end), sign("", time.Time{}, end)
		require.NotEqual(t, rotating, alone)
		require.Equal(t, rotating, sign(otherSecret, end, end.Add(-1)))
		require.Equal(t, alone, sign(otherSecret, end, end))
	}
}

func TestShownURLKeepsOnlyPlainWords(t *testing.T) {
	for url, want := range map[string]string{
		"https://h":                                 "https://h/",
		"https://h:8443/api/v2/web-hooks/in.php":    "https://h:8443/api/v2/web-hooks/in.php",
		"https://ann:pw@h/hooks/?token=x#top":       "https://***@h/hooks/?***",
		"https://h/services/T01/B02/abc":            "https://h/services/***",
		"https://h/hooks/catch/1234/abcxyz/":        "https://h/hooks/catch/***",
		"https://h/in/deadbeef":                     "https://h/in/***",
		"https://h/in/%1b":                          "https://h/in/***",
		"https://h/in/" + strings.Repeat("word", 6): "https://h/in/***",
	} {
		e, err := Stored{Name: "x", Settings: Settings{URL: url, Secret: testSecret}}.Endpoint()
		require.NoError(t, err)
		require.Equal(t, want, e.Masked().URL)
		require.Equal(t, 2, strings.Count(e.String(), "/"))
	}
}

func BenchmarkStoredEndpoint(b *testing.B) {
	for name, filter := range map[string]string{"no filter": "", "one filter": "payload.total > 1 // %.0s", "own filters": "payload.total > %s"} {
		b.Run(name, func(b *testing.B) {
			var before, after runtime.MemStats
			var held []*Endpoint
			runtime.GC()
			runtime.ReadMemStats(&before)
			for b.Loop() {
				s := testStored()
				if filter != "" {
					s.Settings.Filter = fmt.Sprintf(filter, fmt.Sprint(len(held)))
				}
				e, err := s.Endpoint()
				require.NoError(b, err)
				held = append(held, e)
			}
			runtime.GC()
			runtime.ReadMemStats(&after)
			b.ReportMetric((float64(after.HeapAlloc)-float64(before.HeapAlloc))/float64(len(held)), "B-held/op")
			runtime.KeepAlive(held)
		})
	}
}
