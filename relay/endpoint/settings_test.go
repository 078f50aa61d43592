package endpoint

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	testURL     = "https://receiver.test/hooks"
	testSecret  = "whsec_b3V0Ym94LXJlbGF5LXRlc3Qta2V5LTAxMjM0NTY3ODk="
	otherSecret = "whsec_b3V0Ym94LXJlbGF5LWdpdGxhYi1rZXktMDEyMzQ1Njc="
)

// build is New with the required settings filled in.
func build(s Settings) (*Endpoint, error) {
	s.URL, s.Secret = cmp.Or(s.URL, testURL), cmp.Or(s.Secret, testSecret)
	return New(DefaultName, s)
}

func mustBuild(t testing.TB, s Settings) *Endpoint {
	t.Helper()
	e, err := build(s)
	require.NoError(t, err)
	return e
}

func TestDefaults(t *testing.T) {
	require.Equal(t, Settings{
		URL: "https://receiver.test", Secret: "***", Dialect: "standard", Format: "native", Types: "*",
		Options: "ed25519=v2a,endpoint_id=default",
		Retry:   "1s,5s,30s,2m,5m,30m,2h,5h,10h,14h,20h,24h", Timeout: "15s", Concurrency: "64", Ordering: "key", Rate: "none",
	}, mustBuild(t, Settings{Timeout: " \n"}).Masked())
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	typed := mustBuild(t, Settings{
		URL: " HTTPS://Receiver.test/hooks#top\n", Secret: testSecret + "\r\n", PreviousSecret: testSecret, Dialect: "Standard",
		Format: " RAW", Types: "a.*, b ,", Retry: "60S, 1D", Timeout: "2000ms ", Concurrency: " 8", Ordering: "None",
		Headers: "x-b:2\r\n\r\n  X-A : 1\n",
	})
	clean := mustBuild(t, Settings{
		Format: "raw", Types: "a.*,b", Retry: "1m,24h", Timeout: "2s", Concurrency: "8", Ordering: "none", Headers: "X-A: 1\nX-B: 2",
	})
	require.Equal(t, clean.Fingerprint(), typed.Fingerprint())
	require.Equal(t, 2*time.Second, typed.Timeout)
	require.False(t, typed.Ordered)
}

func TestEveryWrongSettingIsReported(t *testing.T) {
	_, err := New("x", Settings{
		URL: "ftp://MARK", Secret: "MARK", PreviousSecret: "MARK2", Format: "xml", Types: "*.a", Retry: "soon", Timeout: "15",
		Concurrency: "0", Ordering: "yes", Headers: "MARK", Filter: "1", Rate: "1", Options: "a=b",
	})
	var problems Problems
	require.ErrorAs(t, err, &problems)
	var names []string
	for _, p := range problems {
		names = append(names, p.Setting)
	}
	require.Equal(t, strings.Fields("url secret previous-secret format options types filter retry timeout concurrency rate ordering headers"), names)
	require.NotContains(t, err.Error(), "MARK")

	_, err = New("x", Settings{Dialect: "other"})
	require.Regexp(t, `^url: is required.*\ndialect: .*\nsecret: is required.*keygen`, err.Error())
}

func TestWrongURLIsNeverQuoted(t *testing.T) {
	for _, url := range []string{
		"receiver.test/MARK", "https:///MARK", "https:MARK", "https://u:MARK/x@h", "https://u:1#MARK@h", "https://h/%zzMARK",
		"https://h:0/MARK", "https://h:65536/MARK", "https://h/?a=MARK b", "https://h/MARK\x7f", "https://h/" + strings.Repeat("MARK", maxURL),
		"https://ü／MARK", "https://\u00ad/MARK",
	} {
		_, err := build(Settings{URL: url})
		require.ErrorContains(t, err, "url: ", url)
		require.NotContains(t, err.Error(), "MARK")
	}
}

func TestURLIsSpelledAsItIsSent(t *testing.T) {
	for typed, want := range map[string]string{
		"https://BÜCHER.example:8443":     "https://xn--bcher-kva.example:8443/",
		"https://bu\u0308cher.example":    "https://xn--bcher-kva.example/",
		"https://例え。example":              "https://xn--r8jz45g.example/",
		"https://１９２.０.２.１":               "https://192.0.2.1/",
		"http://My_Service:/":             "http://my_service/",
		"http://[2001:DB8::1%25En0]:80":   "http://[2001:DB8::1%25En0]:80/",
		"http://h/Köln?a=Köln&b=%C3%B6+/": "http://h/K%C3%B6ln?a=K%C3%B6ln&b=%C3%B6+/",
	} {
		require.Equal(t, want, mustBuild(t, Settings{URL: typed}).URL.String())
	}
	require.Equal(t, "no *** or ***", mustBuild(t, Settings{URL: "http://h/?a=Köln"}).Mask("no Köln or K%C3%B6ln", false))
}

func TestUserinfoBecomesBasicAuth(t *testing.T) {
	e := mustBuild(t, Settings{URL: "http://ann:p%40ss@[::1]:8080/MARK?t=MARK"})
	user, password, _ := (&http.Request{Header: e.Headers}).BasicAuth()
	require.Equal(t, "ann p@ss", user+" "+password)
	require.Nil(t, e.URL.User)
	require.Equal(t, "http://[::1]:8080", e.Origin())
	require.Equal(t, "default (http://[::1]:8080)", fmt.Sprintf("%+v", e))

	_, err := build(Settings{URL: "http://ann:pass@h", Headers: "authorization: Bearer x"})
	require.ErrorContains(t, err, "keep one")
}

func TestFingerprint(t *testing.T) {
	// Stored fingerprints outlive the process, and the version, that made them.
	require.Equal(t, "79e2160f16a1f3780023287baa939e3c", mustBuild(t, Settings{}).Fingerprint())

	seen := map[string]bool{}
	for _, s := range []Settings{
		{}, {URL: testURL + "?a"}, {URL: "https://u:1@receiver.test/hooks"}, {URL: "https://u:2@receiver.test/hooks"},
		{Secret: otherSecret}, {PreviousSecret: otherSecret}, {Format: "raw"}, {Types: "a"}, {Retry: "none"}, {Retry: "1s"},
		{Timeout: "1s"}, {Rate: "1/s"}, {Rate: "1/m"},
		{Filter: "true"}, {Filter: "false"}, {Concurrency: "1"}, {Ordering: "none"}, {Headers: "A: 1"}, {Headers: "A: 2"},
		{Dialect: "stripe"}, {Dialect: "stripe", Options: "livemode=true"},
	} {
		fingerprint := mustBuild(t, s).Fingerprint()
		require.False(t, seen[fingerprint], "%+v", s)
		seen[fingerprint] = true
	}
}

func FuzzURL(f *testing.F) {
	f.Add("https://u:p@h:1/a%2Fb?c=d#e")
	f.Fuzz(func(t *testing.T, url string) {
		if e, err := build(Settings{URL: url}); err == nil {
			require.NotContains(t, e.Origin(), "@")
			require.Equal(t, 2, strings.Count(e.Origin(), "/"))
			require.Regexp(t, `^[!-~]+$`, e.URL.RequestURI())
			e.Mask(url, true)
		}
	})
}
