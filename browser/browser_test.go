// Package browser drives the console and the portal in headless Chromium. It is
// a module of its own, to keep the driver out of the product's go.mod.
//
// With SCREENSHOTS set to a directory, it saves pictures of the pages there.
package browser

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// hostile runs a script, or adds an element, wherever it is not treated as text. It is one line.
const hostile = `"'></pre></textarea></title><img id=injected src=x onerror=alert(1)><script>alert(2)</script>{{.}}`

// brokenReceiver refuses each request, with hostile text, until it is mended.
func brokenReceiver(t *testing.T) (url string, mended *atomic.Bool) {
	mended = new(atomic.Bool)
	return harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = io.WriteString(w, "response "+hostile)
		}
	}), mended
}

// tab is a page in a browser of its own. An error in its console, such as a
// breach of the content security policy, fails the test. It says yes to each confirm().
type tab struct {
	*rod.Page
	t *testing.T

	mu       sync.Mutex
	problems []string
	requests []string
	allowed  []string
}

func newTab(t *testing.T) *tab {
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "install Debian's chromium")
	// It may be run as root. It reaches no host but the test's own.
	l := launcher.New().Bin(chromium).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	address, err := l.Launch()
	require.NoError(t, err)
	browser := rod.New().ControlURL(address).NoDefaultDevice().WithPanic(func(cause any) { t.Helper(); t.Fatal(cause) }).MustConnect()
	b := &tab{Page: browser.MustPage().Timeout(5 * harness.Patience), t: t}
	t.Cleanup(func() {
		b.mu.Lock()
		assert.Empty(t, b.problems, "the browser's console")
		b.mu.Unlock()
		if page, err := b.Context(context.Background()).Timeout(harness.Patience).Eval(`() => document.body.innerText`); t.Failed() && err == nil {
			t.Logf("the page shows:\n%.2000s", page.Value.Str())
		}
		_ = browser.Close()
		l.Kill()
		l.Cleanup()
	})
	b.MustSetViewport(1280, 860, 1, false)
	go b.EachEvent(func(e *proto.LogEntryAdded) {
		if e.Entry.Level == proto.LogLogEntryLevelError {
			b.report(e.Entry.Text + " " + e.Entry.URL)
		}
	}, func(e *proto.RuntimeExceptionThrown) {
		b.report(fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	}, func(e *proto.RuntimeConsoleAPICalled) {
		b.report("console." + string(e.Type))
	}, func(e *proto.PageJavascriptDialogOpening) {
		if e.Type != proto.PageDialogTypeConfirm {
			b.report("a script opened a dialog: " + e.Message)
		}
		_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(b)
	}, func(e *proto.NetworkRequestWillBeSent) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.requests = append(b.requests, e.Request.URL)
	})()
	return b
}

func (b *tab) report(problem string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, text := range b.allowed {
		if strings.Contains(problem, text) {
			return
		}
	}
	b.problems = append(b.problems, problem)
}

// allow lets pass the errors that hold this text. Chromium logs one for each page that is refused, such as "status of 422".
func (b *tab) allow(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.allowed = append(b.allowed, text)
}

// asked lists the addresses that the tab has asked for.
func (b *tab) asked() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]string(nil), b.requests...)
}

// leave does something that leads to another page, and checks that page.
func (b *tab) leave(act func()) {
	b.t.Helper()
	b.MustEval(`() => { window.left = true }`)
	act()
	b.until(`!window.left && document.readyState === "complete"`)
	require.False(b.t, b.MustHas("#injected"), "text became markup")
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.leave(func() { b.MustNavigate(url) })
}

// click follows the link, or presses the button, that has this text.
func (b *tab) click(text string) {
	b.t.Helper()
	b.see(text)
	b.leave(func() { b.MustElementR("a, button", `^\s*`+regexp.QuoteMeta(text)+`\s*$`).MustClick() })
}

// fill replaces the text of the field with this name.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.MustElement(`[name="` + name + `"]`).MustSelectAllText().MustInput(text)
}

// until waits for a JavaScript expression to be true.
func (b *tab) until(expression string) {
	b.t.Helper()
	harness.Eventually(b.t, expression, func() bool {
		result, err := b.Eval(`() => Boolean(` + expression + `)`) // it fails between two pages
		return err == nil && result.Value.Bool()
	})
}

// see waits until the page shows this text.
func (b *tab) see(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
}

func (b *tab) text() string { return b.MustEval(`() => document.body.innerText`).Str() }

// look checks that the page fits a phone and a desk, and that each control has a name. It may take pictures.
func (b *tab) look(name string) {
	b.t.Helper()
	require.Empty(b.t, b.MustEval(`() => [...document.querySelectorAll("a, button, input:not([type=hidden]), select, textarea")]
		.filter(e => !(e.labels?.length || e.ariaLabel || e.textContent.trim())).map(e => e.outerHTML).join()`).Str(), "controls without a name")
	for _, view := range []struct {
		name, scheme string
		width        int
	}{{"phone", "light", 375}, {"dark", "dark", 1280}, {"light", "light", 1280}} {
		b.MustSetViewport(view.width, 860, 1, false)
		require.NoError(b.t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}}.Call(b))
		assert.LessOrEqual(b.t, b.MustEval(`() => document.documentElement.scrollWidth`).Int(), view.width, "%s scrolls sideways in the view %s", name, view.name)
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			b.MustScreenshotFullPage(filepath.Join(dir, name+"-"+view.name+".png"))
		}
	}
}
