//go:build examples

package examples

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// signed is a request, and whether a snippet must take it.
type signed struct {
	Name    string            `json:"name"`
	Secret  string            `json:"secret"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	Valid   bool              `json:"valid"`
}

// drivers go around a snippet. Each fails if it judges one of $CASES wrongly.
var drivers = map[string]struct {
	file, before, after string
	command             []string
}{
	"node": {"verify.mjs", "", `for (const c of JSON.parse(process.env.CASES))
	if (verify(c.secret, c.headers, Buffer.from(c.body)) !== c.valid) throw new Error(c.name);`, []string{"node"}},
	"python": {"verify.py", "", `import json, os
for c in json.loads(os.environ["CASES"]):
    assert verify(c["secret"], c["headers"], c["body"].encode()) is c["valid"], c["name"]`, []string{python}},
	"ruby": {"verify.rb", "", `require "json"
JSON.parse(ENV["CASES"].dup.force_encoding("UTF-8")).each { |c| raise c["name"] if verify(c["secret"], c["headers"], c["body"]) != c["valid"] }`, []string{"ruby"}},
	"go": {"verify.go", `package main; import ("encoding/json"; "os")` + "\n", `func main() {
	var cases []struct { Name, Secret, Body string; Headers map[string]string; Valid bool }
	if err := json.Unmarshal([]byte(os.Getenv("CASES")), &cases); err != nil { panic(err) }
	for _, c := range cases {
		h := http.Header{}
		for name, value := range c.Headers { h.Set(name, value) }
		if verify(c.Secret, h, []byte(c.Body)) != c.Valid { panic(c.Name) }
	}
}`, []string{"go", "run"}},
}

func TestPortalSnippetsVerifyTheRelaysRequests(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	a := w.RunAdmin()
	arrived := make(chan signed, 1)
	url := harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		headers := map[string]string{}
		for name := range r.Header {
			headers[strings.ToLower(name)] = r.Header.Get(name)
		}
		arrived <- signed{Headers: headers, Body: string(body)}
	})
	c := a.EnterPortal(t, a.PortalLink(t, "acme", nil))
	e := c.Add(t, url)
	old := c.Secret(t, e)
	c.Do(t, e+"/rotate")
	secret := c.Secret(t, e)
	w.Exec(`INSERT INTO outbox.events (tenant, type, payload) VALUES ('acme', 'order.paid', '{"total": 12.50, "city": "Köln"}')`)
	w.Quiesce()
	sent := <-arrived

	id, stamp, signature := sent.Headers["webhook-id"], sent.Headers["webhook-timestamp"], sent.Headers["webhook-signature"]
	with := func(id, stamp, signature string) map[string]string {
		return map[string]string{"webhook-id": id, "webhook-timestamp": stamp, "webhook-signature": signature}
	}
	signedAt := func(secret string, offset time.Duration) map[string]string {
		sender := &standardwebhooks.Webhook{}
		var err error
		if secret != "" {
			sender, err = standardwebhooks.NewWebhook(secret)
			require.NoError(t, err)
		}
		at := time.Now().Add(offset)
		signature, err := sender.Sign(id, at, []byte(sent.Body))
		require.NoError(t, err)
		return with(id, strconv.FormatInt(at.Unix(), 10), signature)
	}
	cases, err := json.Marshal([]signed{
		{"the new secret", secret, sent.Headers, sent.Body, true},
		{"the old secret", old, sent.Headers, sent.Body, true},
		{"one signature", secret, signedAt(secret, 0), sent.Body, true},
		{"another secret", harness.Secret, sent.Headers, sent.Body, false},
		{"an unset secret", "", signedAt("", 0), sent.Body, false},
		{"another body", secret, sent.Headers, sent.Body + " ", false},
		{"another id", secret, with(id+"x", stamp, signature), sent.Body, false},
		{"too old", secret, signedAt(secret, -time.Hour), sent.Body, false},
		{"too new", secret, signedAt(secret, time.Hour), sent.Body, false},
		{"no time", secret, with(id, "soon", signature), sent.Body, false},
		{"a malformed signature", secret, with(id, stamp, "v1,ö v1"), sent.Body, false},
		{"no headers", secret, map[string]string{}, sent.Body, false},
	})
	require.NoError(t, err)

	offered := regexp.MustCompile(`\?language=(\w+)`).FindAllStringSubmatch(c.Get(t, e+"/signing").Body, -1)
	require.Len(t, offered, len(drivers))
	for _, match := range offered {
		t.Run(match[1], func(t *testing.T) {
			d, dir := drivers[match[1]], t.TempDir()
			snippet := c.Get(t, e+"/signing"+match[0]).Find(t, `id="snippet"[^>]*>([^<]+)<`)
			require.NoError(t, os.WriteFile(filepath.Join(dir, d.file), []byte(d.before+snippet+d.after), 0o600))
			run(t, dir, []string{"CASES=" + string(cases)}, slices.Concat(d.command, []string{d.file})...)
		})
	}
}
