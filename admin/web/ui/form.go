package ui

import (
	"crypto/hmac"
	"net/http"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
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

// Form is for the partial "form".
type Form struct {
	Action, CSRF   string
	Submit, Cancel string // a label, and an address
	Hidden         map[string]string
	// More are folded away, unless one is wrong.
	Fields, More []Field
	MoreIsWrong  bool
	// Errors are those of no field.
	Errors []string
}

// Each calls fn with each field.
func (f *Form) Each(fn func(*Field)) {
	for _, fields := range [][]Field{f.Fields, f.More} {
		for i := range fields {
			fn(&fields[i])
		}
	}
}

// Refuse keeps what was typed, and puts each of an operation's errors by its field.
func (f *Form) Refuse(r *http.Request, err error) {
	f.Each(func(field *Field) { field.Value = r.PostForm.Get(field.Name) })
	wrong := admin.Each[*admin.Invalid](err)
	if len(wrong) == 0 {
		f.Errors = append(f.Errors, Sentence(err.Error()))
	}
	for _, invalid := range wrong {
		f.blame(invalid)
	}
	for _, field := range f.More {
		f.MoreIsWrong = f.MoreIsWrong || field.Error != ""
	}
}

func (f *Form) blame(invalid *admin.Invalid) {
	placed := false
	f.Each(func(field *Field) {
		if field.Name == invalid.Field {
			field.Error, placed = strings.TrimSpace(field.Error+" "+Sentence(invalid.Err.Error())), true
		}
	})
	if !placed {
		f.Errors = append(f.Errors, Sentence(invalid.Error()))
	}
}
