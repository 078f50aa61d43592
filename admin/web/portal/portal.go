// Package portal serves a customer's pages, all of them under /portal/.
//
// It is never given an *admin.Admin. A handler's only means is the
// *admin.Tenant that the visitor's link opens, which enforces every rule.
package portal

import (
	"embed"
	"html/template"
	"net/http"
	"net/url"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

//go:embed all:pages assets snippets
var files embed.FS

const base = "/portal"

type server struct {
	links *admin.Portal
	site  *ui.Site
	log   *zap.Logger
}

// Route is a page or an action of a tenant. Its Path follows /portal/t/{alias}/.
type Route struct {
	Method, Path string
	serve        func(*visit) error
}

// Routes lists all that needs a link. The tests go through it, so that none is left out.
func Routes() []Route {
	const get, post, one = http.MethodGet, http.MethodPost, "endpoints/{name}"
	return []Route{
		{get, "{$}", (*visit).endpoints},
		{get, "new", (*visit).newForm},
		{post, "new", (*visit).add},
		{get, one, (*visit).attempts},
		{get, one + "/failed", (*visit).failures},
		{get, one + "/edit", (*visit).editForm},
		{post, one + "/edit", (*visit).update},
		{get, one + "/signing", (*visit).signing},
		{post, one + "/signing", (*visit).reveal},
		{post, one + "/rotate", (*visit).rotate},
		{post, one + "/test", (*visit).test},
		{post, one + "/pause", (*visit).pause},
		{post, one + "/resume", (*visit).resume},
		{post, one + "/remove", (*visit).remove},
		{post, one + "/replay", (*visit).replayFailed},
		{get, one + "/events", (*visit).findEvent},
		{get, one + "/events/{id}", (*visit).event},
		{post, one + "/events/{id}/replay", (*visit).replayEvent},
		{post, "sign-out", (*visit).signOut},
	}
}

// New returns the handler for all that is under /portal/.
func New(links *admin.Portal, log *zap.Logger) http.Handler {
	s := &server{links: links, log: log, site: ui.NewSite(base, files, template.FuncMap{"upTo": upTo, "segment": url.PathEscape}, log)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+base+"/{$}", s.door)
	mux.HandleFunc("GET "+base+"/enter", s.door)
	mux.HandleFunc("POST "+base+"/enter", s.enter)
	mux.HandleFunc("GET "+base+"/assets/{name}", s.site.ServeAsset)
	for _, route := range Routes() {
		mux.Handle(route.Method+" "+base+"/t/{alias}/"+route.Path, s.admit(route.serve))
	}
	mux.Handle(base+"/t/{alias}/", s.admit(func(*visit) error {
		return &admin.Refusal{Missing: true, Text: "There is no page at this address."}
	}))
	mux.HandleFunc(base+"/", func(w http.ResponseWriter, _ *http.Request) {
		s.site.Problem(w, http.StatusNotFound, ui.Page{Brand: defaultBrand}, "Not found", "There is no page at this address. "+comeBack)
	})
	return mux
}

// URL is a link, for an origin such as https://example.com. A browser
// sends no fragment, so the token reaches no access log and no referrer.
func URL(origin, token string) string { return origin + base + "/#" + token }
