package endpoint

import "time"

// Stored is a stored endpoint's definition, as it is sealed. Its JSON names never change.
type Stored struct {
	Name     string   `json:"-"`
	Tenant   string   `json:"-"` // empty: all
	Settings Settings `json:"settings"`
	// PreviousUntil ends a rotation: the previous secret is not used from then on. Zero is never.
	PreviousUntil time.Time `json:"previous_until,omitzero"`
	// TenantURL is the last URL that its tenant entered. While that is in use, no operator has vouched for the host.
	TenantURL string `json:"tenant_url,omitempty"`
	// Receipt is set while the secret is one that a repeated request may be given again.
	Receipt Receipt `json:"receipt,omitzero"`
}

// Receipt stands for the request that gave an endpoint its secret. It holds digests.
type Receipt struct {
	Key     string `json:"key"`
	Request string `json:"request"`
}

// Endpoint checks the definition and builds its endpoint. Its error is a Problems.
func (s Stored) Endpoint() (*Endpoint, error) {
	e, err := New(s.Name, s.Settings)
	if err != nil {
		return nil, err
	}
	e.Stored, e.Route.Tenant, e.previousUntil = true, s.Tenant, s.PreviousUntil
	e.TenantChosen = s.TenantChosen()
	return e, nil
}

// TenantChosen reports whether its URL was entered in the portal.
func (s Stored) TenantChosen() bool { return s.TenantURL == s.Settings.URL }
