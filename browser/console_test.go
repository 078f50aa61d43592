package browser

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// signIn uses the keyboard alone.
func (b *tab) signIn(address, token string) {
	b.t.Helper()
	b.open(address)
	b.until(`document.activeElement.name === "token"`)
	b.MustInsertText(token)
	b.leave(func() { b.Keyboard.MustType(input.Enter) })
}

func TestOperatorAddsAnEndpointFindsAFailureAndReplaysIt(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	a, b := w.RunAdmin(), newTab(t)
	receiver, mended := brokenReceiver(t)

	b.allow("status of 403")
	b.signIn(a.URL, "not the token")
	b.see("not one of this relay's tokens")
	b.look("sign-in")
	b.signIn(a.URL, harness.AdminToken)
	b.see("Healthy")
	b.look("overview-empty")
	b.click("Events")
	b.see("No events yet")

	b.click("Endpoints")
	b.click("Add endpoint")
	b.allow("status of 422")
	b.fill("name", "shop")
	b.fill("tenant", hostile)
	b.fill("url", "javascript:"+hostile)
	b.MustElement("summary").MustClick()
	b.fill("retry", "none")
	b.click("Add endpoint")
	require.Equal(t, "url", b.MustElement("[aria-invalid]").MustProperty("name").Str())
	require.Equal(t, hostile, b.MustElement("[name=tenant]").MustText(), "what was typed is kept")
	b.look("form")
	b.fill("url", receiver+"/"+url.PathEscape(`"><marquee>`))
	b.click("Add endpoint")
	b.see("whsec_")
	b.look("secret")
	b.click("Go to the endpoint")
	b.see("No attempts yet")
	b.click("Send a test")
	b.see("response " + hostile)

	w.Exec(`INSERT INTO outbox.events (id, type, key, tenant, headers, payload)
		SELECT 'e' || i, $1::text, $1, $1, jsonb_build_object('X-Note', $1), json_build_object('note', $1, 'long', repeat('x', 500)) FROM generate_series(1, 3) i`, hostile)
	w.Until(`SELECT dead = 3 FROM outbox.status`)
	b.until(`document.querySelectorAll("#history .badge.bad").length === 3`)
	b.look("endpoint")
	b.click("Overview")
	b.see("needs attention")
	b.until(`document.querySelector("rect.failed").getBoundingClientRect().height > 0`)
	b.look("overview")

	for _, field := range []string{"key", "type", "tenant"} {
		b.click("Events")
		b.fill(field, hostile)
		b.click("Search")
		require.Len(t, b.MustElements("tbody tr"), 3)
	}
	b.look("events")
	b.fill("id", hostile)
	b.click("Search")
	b.see("No event has this id")
	b.fill("id", " e2 ")
	b.click("Search")
	b.see("response " + hostile)
	b.MustElement("summary").MustClick()
	b.see(`"data":{"note"`)
	require.Contains(t, b.MustElement("#payload").MustText(), "<script>alert(2)</script>")
	b.look("event")

	mended.Store(true)
	b.click("Dead deliveries")
	b.look("dead")
	b.MustElement(`[value="shop e1"]`).MustClick()
	b.click("Discard selected")
	b.see("Discarded 1 delivery")
	b.MustElement("[data-all]").MustClick()
	b.MustElement(`[value="shop e3"]`).MustClick()
	b.click("Replay selected")
	b.see("Queued 1 delivery")
	b.click("Replay all")
	b.see("No dead deliveries")
	w.Quiesce()
	require.Equal(t, []string{"e2", "e3"}, harness.Values[string](w, `SELECT event_id FROM outbox.attempts WHERE endpoint = 'shop' AND status_code = 200 ORDER BY 1`))

	b.click("Endpoints")
	b.look("endpoints")
	b.click("shop")
	b.click("Pause")
	b.click("Resume")
	b.see("Resumed.")
	b.click("Edit")
	b.fill("types", "order.*")
	b.click("Save")
	b.see("order.*")
	b.click("Rotate secret")
	b.see("The old secret stays in use")
	b.click("Go to the endpoint")
	b.click("Remove")
	b.see("Removed shop")
	b.click("Sign out")
	b.open(a.URL + "/console/dead")
	b.see("Sign in")

	for _, address := range b.asked() {
		require.NotContains(t, address, harness.AdminToken)
		require.True(t, strings.HasPrefix(address, a.URL), "the pages asked for %s", address)
	}
}

func TestReaderFollowsALinkAndSeesNoActions(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusBadGateway)
	a, b := w.RunAdmin("OUTBOX_ENDPOINT_RETRY=none"), newTab(t)
	w.Insert("", "lost")
	w.Until(`SELECT dead = 1 FROM outbox.status`)

	b.signIn(a.URL+"/console/events/lost", harness.ReadToken)
	b.see("502 Bad Gateway")
	b.see("Read-only")
	b.Keyboard.MustType(input.Tab)
	b.until(`document.activeElement.textContent === "Skip to content"`)
	for _, link := range []string{"default", "Dead deliveries", "Endpoints"} {
		require.False(t, b.MustHas("main form[method=post]"), "before %s", link)
		b.click(link)
	}
	require.NotContains(t, b.text(), "Add endpoint")
	b.look("read-only")
}
