package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/signer"
)

// labels has the settings that the form offers. Secrets and certificates are left to the command line and the API.
var labels = map[string]string{
	"url": "URL", "types": "Event types", "dialect": "Dialect", "format": "Format", "options": "Dialect options", "filter": "Filter", "retry": "Retry schedule",
	"timeout": "Timeout", "concurrency": "Concurrency", "rate": "Rate limit", "ordering": "Ordering", "headers": "Headers",
}

// settingsForm starts from an endpoint's masked settings, or from none.
func (v *visit) settingsForm(shown map[string]string) formPage {
	form := formPage{Action: v.r.URL.EscapedPath(), CSRF: v.page.CSRF}
	for _, s := range admin.EndpointSettings {
		f := ui.Field{Name: s.Name, Label: labels[s.Name], Help: s.Help, Value: shown[s.Key()], Placeholder: s.Default, Lines: s.Name == "headers" || s.Name == "filter"}
		if s.Secret && f.Value != "" {
			f.Value, f.Placeholder, f.Help = "", f.Value, f.Help+" Leave it empty to keep what is stored."
		}
		if s.Name == "dialect" {
			f.Options = []string{s.Default}
			for _, d := range slices.DeleteFunc(signer.Dialects(), func(d signer.Dialect) bool { return string(d) == s.Default }) {
				f.Options = append(f.Options, string(d))
			}
		}
		if s.Name == "url" || s.Name == "types" {
			form.Fields = append(form.Fields, f)
		} else if f.Label != "" {
			form.More = append(form.More, f)
		}
	}
	return form
}

// changes has the settings that differ from what the form first showed, so that it undoes nobody else's change.
func (v *visit) changes() admin.Values {
	values := admin.Values{}
	for name := range labels {
		if value := v.r.PostForm.Get(name); v.r.PostForm.Has(name) && value != v.r.PostForm.Get("was-"+name) {
			values[name] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return values
}

func (v *visit) newEndpointForm() formPage {
	form := v.settingsForm(nil)
	form.Submit, form.Cancel, form.Fields[0].Required = "Add endpoint", v.site.Link("endpoints"), true
	form.Fields = slices.Insert(form.Fields, 0,
		ui.Field{Name: "name", Label: "Name", Required: true, Help: "Letters, digits and _ . : - only. It can't be changed."},
		ui.Field{Name: "tenant", Label: "Tenant", Required: true, Help: "Whose events it gets, or * for every tenant's. It can't be changed."})
	return form
}

func (v *visit) addForm() error {
	return v.show(http.StatusOK, "form", "Add an endpoint", v.newEndpointForm())
}

func (v *visit) add() error {
	e := admin.NewEndpoint{Name: strings.TrimSpace(v.r.PostForm.Get("name")), Tenant: v.r.PostForm.Get("tenant"), Settings: v.changes()}
	if e.Tenant == "*" {
		e.Tenant, e.AllTenants = "", true
	}
	saved, err := v.Admin.AddEndpoint(v.r.Context(), e, false)
	if err != nil {
		return v.showAgain("Add an endpoint", v.newEndpointForm(), err)
	}
	return v.showSecret(saved)
}

func (v *visit) endpointForm() (formPage, error) {
	name, page := v.named()
	e, err := v.Admin.GlanceAt(v.r.Context(), name)
	form := v.settingsForm(e.Settings)
	form.Submit, form.Cancel, form.Hidden = "Save", page, map[string]string{}
	form.each(func(f *ui.Field) {
		if form.Hidden["was-"+f.Name] = f.Value; v.r.Method == http.MethodPost {
			form.Hidden["was-"+f.Name] = v.r.PostForm.Get("was-" + f.Name)
		}
	})
	return form, err
}

func (v *visit) editForm() error {
	form, err := v.endpointForm()
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, "form", "Edit "+v.r.PathValue("name"), form)
}

func (v *visit) edit() error {
	name, page := v.named()
	changes := v.changes()
	if len(changes) == 0 {
		return v.done(page, "good", "Nothing was changed.")
	}
	saved, refusal := v.Admin.UpdateEndpoint(v.r.Context(), name, changes)
	if refusal != nil {
		form, err := v.endpointForm()
		if err != nil {
			return err
		}
		return v.showAgain("Edit "+name, form, refusal)
	}
	if len(saved.Warnings) > 0 {
		return v.done(page, "warn", ui.Sentence("saved, but "+strings.Join(saved.Warnings, "; ")))
	}
	return v.done(page, "good", "Saved.")
}

func (v *visit) showAgain(title string, form formPage, err error) error {
	status, _ := explain(err)
	form.refuse(v.r, err)
	return v.show(status, "form", title, form)
}
