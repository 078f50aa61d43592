package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/outbox-relay/outbox-relay/admin/web"
)

type roleKey struct{}

func roleOf(ctx context.Context) web.Role { return ctx.Value(roleKey{}).(web.Role) }

// ServeHTTP checks the token before routing, so that no route can be left open by mistake.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, detail string, faults ...error) {
		_ = huma.WriteErr(s.api, humago.NewContext(&huma.Operation{}, r, w), status, detail, faults...)
	}
	role := s.Tokens().Role(web.Bearer(r.Header.Get("Authorization")))
	if role == web.Nobody {
		w.Header().Set("WWW-Authenticate", `Bearer realm="outbox-relay"`)
		refuse(http.StatusUnauthorized, "the token is missing or wrong: send the value of OUTBOX_ADMIN_TOKEN or OUTBOX_ADMIN_READ_TOKEN in the header Authorization: Bearer …")
		return
	}
	if !s.routes(r, r.Method) {
		allowed := slices.DeleteFunc([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool { return !s.routes(r, method) })
		if len(allowed) == 0 {
			refuse(http.StatusNotFound, "there is no such route: "+root+"/openapi.json lists them")
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		refuse(http.StatusMethodNotAllowed, "this route takes only "+strings.Join(allowed, ", "))
		return
	}
	if role < web.Operator && r.Method != http.MethodGet && r.Method != http.MethodHead {
		refuse(http.StatusForbidden, "this token is read-only: use OUTBOX_ADMIN_TOKEN")
		return
	}
	if faults := checkQuery(r.URL.RawQuery); len(faults) > 0 {
		refuse(http.StatusUnprocessableEntity, "", faults...)
		return
	}
	if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		r.Header.Del("Content-Type") // it is what curl calls any body
	}
	s.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), roleKey{}, role)))
}

func (s *server) routes(r *http.Request, method string) bool {
	_, pattern := s.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL})
	return pattern != ""
}

// checkQuery refuses what would be dropped in silence. A client's unset variable must not list every tenant's events.
func checkQuery(raw string) (faults []error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "query", Message: "is malformed: percent-encode each % and ; in its values"}}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch values := query[name]; {
		case len(values) > 1:
			faults = append(faults, &huma.ErrorDetail{Location: "query." + name, Message: "is given more than once: keep one"})
		case values[0] == "" && name != "after":
			faults = append(faults, &huma.ErrorDetail{Location: "query." + name, Message: "is empty: give it a value, or leave it out"})
		}
	}
	return faults
}
