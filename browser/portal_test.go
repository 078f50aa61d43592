package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// follow opens a portal link, and waits for the page that it leads to.
func (b *tab) follow(link, text string) {
	b.t.Helper()
	b.MustEval(`() => { window.left = true }`)
	b.MustNavigate(link)
	b.until(`!window.left && location.pathname !== "/portal/" && document.readyState === "complete"`)
	b.see(text)
}

// tabTo presses Tab until the focus is on what the selector finds.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for range 40 {
		if b.Keyboard.MustType(input.Tab); b.MustEval(`(s) => document.activeElement.matches(s)`, selector).Bool() {
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %s", selector)
}

func TestCustomerAddsAnEndpointAndReplaysItsFailures(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	a, b := w.RunAdmin(), newTab(t)
	receiver, mended := brokenReceiver(t)
	link := a.PortalLink(t, "acme", map[string]any{
		"title": "Northwind Payments", "return_url": "https://app.example.com/settings",
		"event_types": []string{"invoice.sent", "invoice.overdue", "order.paid", "order.refunded", "customer.created"},
	})
	b.follow(link, "Get your events as they happen")
	b.look("portal-empty")

	// The form, by keyboard alone.
	b.allow("status of 422")
	b.tabTo(".welcome a")
	b.leave(func() { b.Keyboard.MustType(input.Enter) })
	b.tabTo("[name=url]")
	b.MustInsertText(hostile)
	b.tabTo("[value=all]")
	b.Keyboard.MustType(input.ArrowDown)
	b.tabTo(`[value="order.paid"]`)
	b.Keyboard.MustType(input.Space)
	b.tabTo("form.form button")
	b.leave(func() { b.Keyboard.MustType(input.Enter) })
	b.until(`document.activeElement.name === "url" && document.querySelector('[value="order.paid"]').checked`)
	b.look("portal-form")
	b.fill("url", receiver+"/webhooks")
	b.click("Add endpoint")

	require.NotRegexp(t, `whsec_\w`, b.text())
	b.click("Reveal")
	first := b.MustElement("#secret").MustText()
	b.click("Rotate secret")
	b.click("Python")
	b.see("def verify")
	b.click("Reveal")
	require.Equal(t, first, b.MustElement("#previous").MustText())
	b.look("portal-signing")
	b.click("Send a test")
	b.see("response " + hostile)
	b.look("portal-test")

	name := harness.Value[string](w, `SELECT name FROM outbox.endpoints WHERE tenant = 'acme'`)
	w.Must("endpoints", "update", name, "--retry", "0s")
	w.Exec(`INSERT INTO outbox.events (tenant, type, payload)
		SELECT 'acme', 'order.paid', json_build_object('order', 1040 + i, 'total', 42.50, 'note', $1::text) FROM generate_series(1, 3) i`, hostile)
	w.Quiesce()
	b.see("Failed (3)") // with no reload
	b.click("Failed (3)")
	b.look("portal-failed")
	b.leave(func() { b.MustElement("td a.id").MustClick() })
	b.see("response " + hostile)
	mended.Store(true)
	b.click("Replay")
	b.see("200 OK")
	b.look("portal-event")
	b.click("Endpoints")
	b.look("portal-endpoints")
	b.click("2 failed")
	b.click("Replay all")
	b.see("2 events will be sent again")
	w.Quiesce()
	require.Zero(t, harness.Value[int](w, `SELECT dead FROM outbox.status`))

	b.click("Pause")
	b.see("New events wait here")
	b.look("portal-attempts")
	b.click("Resume")
	b.click("Settings")
	b.fill("types", "refund.*")
	b.click("Save changes")
	b.see("order.paid, refund.*")
	b.click("Settings")
	b.look("portal-settings")
	b.click("Remove endpoint")
	b.see("Get your events as they happen")

	_, token, _ := strings.Cut(link, "#")
	for _, address := range b.asked() {
		require.True(t, strings.HasPrefix(address, a.URL+"/portal/"), address)
		require.NotContains(t, address, token)
	}
	history, err := b.GetNavigationHistory()
	require.NoError(t, err)
	for _, entry := range history.Entries {
		require.NotContains(t, entry.URL, token)
	}
}

func TestTwoTenantsLinksInOneBrowser(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	a, b := w.RunAdmin(), newTab(t)
	brief := a.PortalLink(t, "acme", map[string]any{"expires_in": "1s"})
	b.follow(a.PortalLink(t, "acme", map[string]any{"title": "Acme"}), "Acme")
	b.click("Add endpoint")
	b.fill("url", w.Receiver.URL)

	second := &tab{Page: b.Browser().MustPage(), t: t}
	second.follow(a.PortalLink(t, "globex", map[string]any{"title": "Globex"}), "Globex")
	home := second.MustInfo().URL
	b.MustActivate()
	b.click("Add endpoint")
	require.Equal(t, "acme", harness.Value[string](w, `SELECT tenant FROM outbox.endpoints WHERE name <> 'default'`))

	b.click("Sign out")
	b.allow("status of 401")
	b.leave(func() { b.MustNavigateBack() })
	b.see("Your session has ended")
	b.open(home)
	b.see("Globex")

	harness.Eventually(t, "the link to expire", func() bool {
		return a.Call(t, "", "POST", "/portal/enter", "link="+brief, harness.Form...).Status == http.StatusUnauthorized
	})
	b.follow(brief, "This link has expired")
	b.look("portal-expired")
	b.open(a.URL + "/portal/")
	b.look("portal-door")
	b.follow(brief+"x", "This link is not valid")
}

func TestPortalBehindAnIngressThatEndsTLS(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	ingress := httptest.NewUnstartedServer(nil)
	t.Cleanup(ingress.Close)
	a, b := w.RunAdmin("OUTBOX_PORTAL_URL=https://"+ingress.Listener.Addr().String()), newTab(t)
	relay, err := url.Parse(a.URL)
	require.NoError(t, err)
	// It routes that path alone, and says nothing of TLS.
	routes := http.NewServeMux()
	routes.Handle("/portal/", httputil.NewSingleHostReverseProxy(relay))
	ingress.Config.Handler = routes
	ingress.StartTLS()

	b.Browser().MustIgnoreCertErrors(true)
	b.follow(a.PortalLink(t, "acme", nil), "Get your events as they happen")
	b.click("Add endpoint")
	b.fill("url", w.Receiver.URL)
	b.click("Add endpoint")
	b.see("The endpoint was added")
	cookies := b.MustCookies()
	require.Len(t, cookies, 1)
	require.True(t, cookies[0].Secure && cookies[0].HTTPOnly)
}
