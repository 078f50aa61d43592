package portal

import (
	"net/http"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// languages have a snippet each. The first is shown unless another is asked for.
var languages = []struct{ id, label string }{{"node", "Node.js"}, {"python", "Python"}, {"ruby", "Ruby"}, {"go", "Go"}}

type signingPage struct {
	Endpoint  endpoint
	Secret    *admin.TenantSecret // nil until it is revealed
	Languages []ui.Tab
	Snippet   string // empty if none verifies the endpoint's signatures
}

func (v *visit) signing() error { return v.showSigning(nil) }

// reveal is a POST, so that no link, prefetch or history entry shows a secret.
func (v *visit) reveal() error {
	secret, err := v.tenant.Secret(v.ctx(), v.name)
	if err != nil {
		return err
	}
	v.record()
	return v.showSigning(&secret)
}

func (v *visit) showSigning(secret *admin.TenantSecret) error {
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	data := signingPage{Endpoint: e, Secret: secret}
	if e.Standard() && !e.KeyPair {
		chosen := languages[0]
		for _, l := range languages {
			if l.id == v.r.URL.Query().Get("language") {
				chosen = l
			}
		}
		for _, l := range languages {
			data.Languages = append(data.Languages, ui.Tab{Label: l.label, URL: v.at("signing") + "?language=" + l.id + "#verify", Current: l == chosen})
		}
		text, _ := files.ReadFile("snippets/" + chosen.id + ".txt") // it is embedded
		data.Snippet = string(text)
	}
	return v.show(http.StatusOK, "signing", "Signing", data)
}

func (v *visit) rotate() error {
	if err := v.tenant.Rotate(v.ctx(), v.name, v.r.PostForm.Get("old") == "stop"); err != nil {
		return err
	}
	return v.done(v.at("signing"), "good", "The endpoint has a new secret. Reveal it, and give it to your server.")
}
