package ui

import (
	"crypto/hmac"
	"net/http"
)

const maxForm = 256 << 10

// FormToken is the value that a session's forms carry, as "csrf".
func (k Key) FormToken(session string) string { return k.derive("form").mac(session) }

// ReadForm parses a POST into r.PostForm. It shows a problem and returns false unless the form came
// from this origin and has p.CSRF. That is empty where there is no session yet.
func (s *Site) ReadForm(w http.ResponseWriter, r *http.Request, p Page) bool {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	switch {
	case new(http.CrossOriginProtection).Check(r) != nil:
		s.Problem(w, http.StatusForbidden, p, "This form came from another site",
			"Nothing was changed. If you sent it from here, have the proxy in front of this site pass the Host header on unchanged.")
	case r.ParseForm() != nil:
		s.Problem(w, http.StatusBadRequest, p, "This form could not be read", "It is malformed, or larger than 256 KiB. Go back, and send less.")
	case !hmac.Equal([]byte(r.PostForm.Get("csrf")), []byte(p.CSRF)):
		s.Problem(w, http.StatusForbidden, p, "This form is out of date", "Nothing was changed. Go back, reload the page, and try again.")
	default:
		return true
	}
	return false
}

// Field is one control of a form, for the partial "field".
type Field struct {
	Name, Label, Help  string
	Value, Placeholder string
	Options            []string // makes it a choice
	Lines              bool     // makes it a text area
	Required           bool
	Error              string
}
