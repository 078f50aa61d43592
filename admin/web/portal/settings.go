package portal

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// form is the endpoint form, for adding and for editing.
type form struct {
	Endpoint                *endpoint // nil for a new one
	URL, Other, Concurrency ui.Field
	All                     bool
	Choices                 []choice
	Errors                  []string // those of no field

	chosen []string
}

type choice struct {
	Type   string
	Chosen bool
}

func (v *visit) form(e *endpoint) *form {
	most := v.tenant.Grant().MaxConcurrency
	f := &form{
		Endpoint: e, All: true,
		URL: ui.Field{
			Name: "url", Label: "Endpoint URL", Placeholder: "https://example.com/webhooks", Required: true,
			Help: "Each event is sent here as a signed POST. It must be a public address, and should use HTTPS.",
		},
		Other: ui.Field{
			Name: "types", Label: "Other types", Placeholder: "invoice.*, user.deleted",
			Help: "Separate them with commas. `invoice.*` takes every type that starts so, future ones too.",
		},
		Concurrency: ui.Field{
			Name: "concurrency", Label: "Requests at once", Value: strconv.Itoa(most),
			Help: fmt.Sprintf("From 1 to %d. Lower it if bursts overwhelm your server.", most),
		},
	}
	if e != nil {
		f.URL.Value, f.Concurrency.Value, f.All = e.URL, strconv.Itoa(e.Concurrency), slices.Contains(e.Types, "*")
		f.chosen = slices.DeleteFunc(slices.Clone(e.Types), func(t string) bool { return t == "*" })
	}
	return f
}

// read keeps what was typed, in case it is refused.
func (f *form) read(r *http.Request) admin.TenantSettings {
	for _, field := range f.fields() {
		field.Value = r.PostForm.Get(field.Name)
	}
	f.All, f.chosen = r.PostForm.Get("events") == "all", r.PostForm["type"]
	s := admin.TenantSettings{URL: f.URL.Value, Concurrency: f.Concurrency.Value, Types: append(slices.Clone(f.chosen), f.Other.Value)}
	if f.All {
		s.Types = []string{"*"}
	}
	return s
}

func (f *form) fields() []*ui.Field { return []*ui.Field{&f.URL, &f.Other, &f.Concurrency} }

func (v *visit) showForm(status int, f *form) error {
	offered, err := v.tenant.Types(v.ctx())
	if err != nil {
		return err
	}
	chosen := f.chosen[:min(len(f.chosen), 1000)] // more than can be saved
	types := slices.Concat(offered, chosen)
	slices.Sort(types)
	for _, t := range slices.Compact(types) {
		f.Choices = append(f.Choices, choice{t, slices.Contains(chosen, t)})
	}
	if len(f.Choices) == 0 {
		f.Other.Label = "Event types"
	}
	if f.Endpoint == nil {
		return v.show(status, "new", "Add an endpoint", f)
	}
	return v.show(status, "edit", "Settings", f)
}

// refuseForm shows the form again, with each refusal by its field.
func (v *visit) refuseForm(f *form, err error) error {
	first, ok := errors.AsType[*admin.Refusal](err)
	if !ok || first.Missing {
		return err
	}
	for _, refusal := range admin.Each[*admin.Refusal](err) {
		if i := slices.IndexFunc(f.fields(), func(field *ui.Field) bool { return field.Name == refusal.Field }); i >= 0 {
			f.fields()[i].Error = refusal.Text
		} else {
			f.Errors = append(f.Errors, refusal.Text)
		}
	}
	return v.showForm(v.statusOf(first), f)
}

func (v *visit) newForm() error { return v.showForm(http.StatusOK, v.form(nil)) }

func (v *visit) add() (err error) {
	f := v.form(nil)
	if v.name, err = v.tenant.Add(v.ctx(), f.read(v.r)); err != nil {
		return v.refuseForm(f, err)
	}
	return v.done(v.at("signing"), "good", "The endpoint was added, and gets events from now on. Next, give your server the secret and send a test.")
}

func (v *visit) editForm() error {
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	return v.showForm(http.StatusOK, v.form(&e))
}

func (v *visit) update() error {
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	f := v.form(&e)
	if err := v.tenant.Update(v.ctx(), v.name, f.read(v.r)); err != nil {
		return v.refuseForm(f, err)
	}
	return v.done(v.at(), "good", "Your changes were saved.")
}
