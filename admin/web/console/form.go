package console

import (
	"net/http"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// formPage is a form with what was typed in it, and what is wrong with that.
type formPage struct {
	Action, CSRF   string
	Submit, Cancel string // a label, and an address
	Hidden         map[string]string
	// More are folded away, unless one is wrong.
	Fields, More []ui.Field
	MoreIsWrong  bool
	// Errors are those of no field.
	Errors []string
}

// each calls fn with each field.
func (f *formPage) each(fn func(*ui.Field)) {
	for _, fields := range [][]ui.Field{f.Fields, f.More} {
		for i := range fields {
			fn(&fields[i])
		}
	}
}

// refuse keeps what was typed, and puts each of an operation's errors by its field.
func (f *formPage) refuse(r *http.Request, err error) {
	f.each(func(field *ui.Field) { field.Value = r.PostForm.Get(field.Name) })
	wrong := admin.Each[*admin.Invalid](err)
	if len(wrong) == 0 {
		f.Errors = append(f.Errors, ui.Sentence(err.Error()))
	}
	for _, invalid := range wrong {
		f.blame(invalid)
	}
	for _, field := range f.More {
		f.MoreIsWrong = f.MoreIsWrong || field.Error != ""
	}
}

func (f *formPage) blame(invalid *admin.Invalid) {
	placed := false
	f.each(func(field *ui.Field) {
		if field.Name == invalid.Field {
			field.Error, placed = strings.TrimSpace(field.Error+" "+ui.Sentence(invalid.Err.Error())), true
		}
	})
	if !placed {
		f.Errors = append(f.Errors, ui.Sentence(invalid.Error()))
	}
}
