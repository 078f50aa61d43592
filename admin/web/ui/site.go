// Package ui is what the console's and the portal's pages share: the layout,
// its assets and partial templates, signed cookies, and the checks on forms.
package ui

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"go.uber.org/zap"
)

//go:embed all:templates assets
var files embed.FS

// Site is a set of pages under one path.
type Site struct {
	base   string
	pages  map[string]func() *template.Template
	assets map[string]asset
	log    *zap.Logger
}

// NewSite parses pages/*.html, for a site at a base such as "/console". Each file
// defines "main". One whose name starts with _ is instead shared by the others,
// and may redefine the partials here. It also serves assets/*. It panics on a wrong template, which is a bug.
func NewSite(base string, pages fs.FS, funcs template.FuncMap, log *zap.Logger) *Site {
	s := &Site{base: base, pages: map[string]func() *template.Template{}, assets: loadAssets(files, pages), log: log}
	shared := template.New("").Funcs(formats()).Funcs(template.FuncMap{"link": s.Link, "asset": s.assetLink}).Funcs(funcs)
	template.Must(shared.ParseFS(files, "templates/_*.html"))
	if own, _ := fs.Glob(pages, "pages/_*.html"); len(own) > 0 {
		template.Must(shared.ParseFS(pages, own...))
	}
	add := func(from fs.FS, pattern string) {
		names, _ := fs.Glob(from, pattern) // the pattern is valid
		for _, name := range names {
			// Each page has its own copy of the partials, so it is made only if it is asked for.
			s.pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
				return template.Must(template.Must(shared.Clone()).ParseFS(from, name))
			})
		}
	}
	add(files, "templates/[^_]*.html")
	add(pages, "pages/[^_]*.html")
	return s
}

// Under is a part of the site, whose links and cookies have a longer path.
func (s *Site) Under(segments ...string) *Site {
	part := *s
	part.base = s.Link(segments...)
	return &part
}

// Link is the path of one of the site's pages. Each segment is escaped.
func (s *Site) Link(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return s.base + "/" + strings.Join(escaped, "/")
}

// Page is what the layout shows around a page's own template, which finds its values in Data.
type Page struct {
	Title string
	Brand string // the site's name
	Home  string // its first page, if that is not at the base
	Nav   []Tab
	Who   string // a label for the visitor, such as a role or a tenant
	// CSRF is the session's FormToken. With SignOut, the layout has a button that posts it to sign-out.
	CSRF    string
	SignOut bool
	// ReadOnly hides the partials' actions.
	ReadOnly bool
	// Live has the browser fetch the page again every few seconds, and update each element that has an id and data-live.
	Live   bool
	Notice *Notice
	Data   any
}

// Tab is a link to a page, or to a view of one.
type Tab struct {
	Label, URL string
	Current    bool
}

// Notice is the outcome of an action.
type Notice struct {
	Tone  string // good, warn or bad
	Lines []string
}

// policy is the pages' content security policy.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Render writes the page that a file of this name defines.
func (s *Site) Render(w http.ResponseWriter, status int, name string, p Page) {
	var body bytes.Buffer
	if err := s.pages[name]().ExecuteTemplate(&body, "layout", p); err != nil {
		s.log.Error("could not render a page; please report this", zap.String("page", name), zap.Error(err))
		http.Error(w, "This page could not be shown. The relay's log has the cause.", http.StatusInternalServerError)
		return
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Cache-Control", "no-store")
	h.Set("Content-Security-Policy", policy)
	// Under no-referrer a form's Origin is null, and over plain HTTP nothing else shows where it came from.
	h.Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}

// Problem shows a page that says only what went wrong, and what to do.
func (s *Site) Problem(w http.ResponseWriter, status int, p Page, title string, lines ...string) {
	p.Title, p.Data = title, lines
	s.Render(w, status, "problem", p)
}

// IsRefresh reports whether a live page made the request by itself.
func IsRefresh(r *http.Request) bool { return r.Header.Get("X-Refresh") != "" }

// With is the request's address with other values for some parameters, given as
// name, value, name, value. An empty value removes one. It leads to a list's first page, unless "after" is given.
func With(r *http.Request, pairs ...string) string {
	q := r.URL.Query()
	q.Del("after")
	for i := 0; i < len(pairs); i += 2 {
		if q.Del(pairs[i]); pairs[i+1] != "" {
			q.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: q.Encode()}).String()
}

// Pager has the links below a list. Either may be empty.
type Pager struct{ First, Next string }

// NewPager is for a list that takes its cursor as "after". next is nil on the last page.
func NewPager(r *http.Request, next *string) (p Pager) {
	if r.URL.Query().Get("after") != "" {
		p.First = With(r)
	}
	if next != nil {
		p.Next = With(r, "after", *next)
	}
	return p
}
