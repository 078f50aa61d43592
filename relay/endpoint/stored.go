package endpoint

import "time"

// Stored is a stored endpoint's definition, as it is sealed. Its JSON names never change.
type Stored struct {
	Name     string   `json:"-"`
	Tenant   string   `json:"-"` // empty: all
	Settings Settings `json:"settings"`
	// PreviousUntil ends a rotation: the previous secret is not used from then on. Zero is never.
	PreviousUntil time.Time `json:"previous_until,omitzero"`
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
	return e, nil
}
