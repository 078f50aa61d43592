package browser

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestLiveUpdatesLeaveTheVisitorsWorkAlone(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusBadGateway)
	a, b := w.RunAdmin("OUTBOX_ENDPOINT_RETRY=none"), newTab(t)
	w.Insert("", "focused", "selected", "ticked", "plain")
	w.Until(`SELECT dead = 4 FROM outbox.status`)
	b.signIn(a.URL+"/console/dead", harness.AdminToken)

	b.fill("endpoint", "half typ")
	b.MustEval(`() => {
		document.querySelector('[value="default ticked"]').click();
		document.querySelector('a[href$="/focused"]').focus();
		getSelection().selectAllChildren(document.querySelector('a[href$="/selected"]'));
		document.querySelector('a[href$="/focused"]').focus();
	}`)
	const work = `() => [document.activeElement.textContent, getSelection(), document.querySelector(":checked").value, document.querySelector("[type=search]").value].join()`
	const want = "focused,selected,default ticked,half typ"
	require.Equal(t, want, b.MustEval(work).Str())

	w.Insert("", "newer")
	b.see("newer")
	require.Equal(t, want, b.MustEval(work).Str())
	require.Equal(t, "newer", b.MustElement("#deliveries a.id").MustText())

	// The server now lists none of them.
	w.Must("discard", "--endpoint", "default", "--dead")
	w.Insert("", "newest")
	b.until(`document.querySelector('a[href$="/newest"]') && !document.querySelector('a[href$="/plain"]')`)
	require.Equal(t, want, b.MustEval(work).Str())
	require.Len(t, b.MustElements("#deliveries tbody tr"), 4)
}

func TestLiveUpdatesStopWhenHiddenOrPausedAndTellOfAnOutage(t *testing.T) {
	w := harness.New(t)
	a, b := w.RunAdmin(), newTab(t)
	b.signIn(a.URL+"/console/events", harness.AdminToken)

	// Headless tabs are never hidden, so the page is only told that it is.
	hide := func(hidden bool) {
		b.MustEval(`hidden => {
			Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
			document.dispatchEvent(new Event("visibilitychange"));
		}`, hidden)
	}
	pause := func(bool) { b.MustElement("#live").MustClick() }
	for i, stop := range []func(bool){hide, pause} {
		stop(true)
		id := fmt.Sprint("meanwhile", i)
		w.Insert("", id)
		// Timers fire in order, so a refresh that was still set would begin before this one ends.
		require.Zero(t, b.MustEval(`() => new Promise(done => {
			let calls = 0;
			const real = fetch;
			window.fetch = (...args) => (calls++, real(...args));
			setTimeout(() => { window.fetch = real; done(calls) }, 4000);
		})`).Int())
		require.NotContains(t, b.text(), id)
		stop(false)
		b.see(id)
	}

	b.allow("net::ERR_")
	a.Stop()
	b.see("The server does not answer")
	require.Contains(t, b.text(), "meanwhile1")
	b.look("stale")
}
