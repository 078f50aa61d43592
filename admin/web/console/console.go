// Package console is the operator's pages.
package console

import (
	"embed"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

//go:embed pages/*
var pages embed.FS

const (
	base     = "/console"
	pageSize = 30
)

// Route is a page or an action.
type Route struct {
	Method, Path string
	Needs        web.Role
	handle       func(*visit) error
}

// Routes lists them all, so that none can escape the checks in serve.
func Routes() []Route {
	return []Route{
		{"GET", "/sign-in", web.Nobody, (*visit).signInForm},
		{"POST", "/sign-in", web.Nobody, (*visit).signIn},
		{"POST", "/sign-out", web.Reader, (*visit).signOut},
		{"GET", "/{$}", web.Reader, (*visit).overview},
		{"GET", "/events", web.Reader, (*visit).events},
		{"GET", "/events/{id}", web.Reader, (*visit).event},
		{"POST", "/events/{id}/replay", web.Operator, (*visit).replayEvent},
		{"GET", "/dead", web.Reader, (*visit).dead},
		{"POST", "/dead", web.Operator, (*visit).repairChosen},
		{"GET", "/endpoints", web.Reader, (*visit).endpoints},
		{"GET", "/new-endpoint", web.Operator, (*visit).addForm},
		{"POST", "/new-endpoint", web.Operator, (*visit).add},
		{"GET", "/endpoints/{name}", web.Reader, (*visit).endpoint},
		{"GET", "/endpoints/{name}/edit", web.Operator, (*visit).editForm},
		{"POST", "/endpoints/{name}/edit", web.Operator, (*visit).edit},
		{"POST", "/endpoints/{name}/pause", web.Operator, (*visit).pause},
		{"POST", "/endpoints/{name}/resume", web.Operator, (*visit).resume},
		{"POST", "/endpoints/{name}/test", web.Operator, (*visit).test},
		{"POST", "/endpoints/{name}/rotate", web.Operator, (*visit).rotate},
		{"POST", "/endpoints/{name}/remove", web.Operator, (*visit).remove},
		{"POST", "/endpoints/{name}/replay-dead", web.Operator, (*visit).replayDead},
		{"POST", "/endpoints/{name}/discard-dead", web.Operator, (*visit).discardDead},
	}
}

// New serves the console under /console/, and leads there from /.
func New(b *web.Backend) http.Handler {
	// The templates take memory, and most replicas never show a page.
	site := sync.OnceValue(func() *ui.Site {
		return ui.NewSite(base, pages, template.FuncMap{
			"alone":  func(n int64) string { return ui.AtLeast(n, admin.CountedAlone) },
			"listed": func(n int64) string { return ui.AtLeast(n, admin.CountedInList) },
			"bytes":  func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) },
		}, b.Log)
	})
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(base+"/", http.StatusSeeOther))
	mux.HandleFunc("GET "+base+"/assets/{name}", func(w http.ResponseWriter, r *http.Request) { site().ServeAsset(w, r) })
	handle := func(pattern string, route Route) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			(&visit{Backend: b, site: site(), w: w, r: r}).serve(route)
		})
	}
	for _, route := range Routes() {
		handle(route.Method+" "+base+route.Path, route)
	}
	handle("GET "+base+"/", Route{Needs: web.Reader, handle: (*visit).notFound})
	return mux
}

func tabs(path string) []ui.Tab {
	section, _, _ := strings.Cut(strings.TrimPrefix(path, base+"/"), "/")
	return []ui.Tab{
		{Label: "Overview", URL: base + "/", Current: section == ""},
		{Label: "Endpoints", URL: base + "/endpoints", Current: section == "endpoints" || section == "new-endpoint"},
		{Label: "Events", URL: base + "/events", Current: section == "events"},
		{Label: "Dead deliveries", URL: base + "/dead", Current: section == "dead"},
	}
}
