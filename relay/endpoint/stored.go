package endpoint

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"time"
)

// Stored is a stored endpoint's definition, as it is sealed.
type Stored struct {
	Name     string   `json:"-"`
	Tenant   string   `json:"-"` // empty: all
	Settings Settings `json:"settings"`
	// PreviousUntil ends a rotation: the previous secret is not used after it.
	PreviousUntil time.Time `json:"previous_until,omitzero"`
}

// Endpoint checks the definition and builds its endpoint.
func (s Stored) Endpoint() (*Endpoint, error) {
	e, err := New(s.Name, s.Settings)
	if err != nil {
		return nil, err
	}
	e.Stored = true
	return e, nil
}

// Keys are the encryption keys. The first seals, and any opens.
type Keys []cipher.AEAD

// ErrNoKey means that there is nothing to seal or open with.
var ErrNoKey = errors.New("OUTBOX_ENCRYPTION_KEY is not set")

// NewKeys takes keys of 32 bytes.
func NewKeys(raw ...[]byte) (keys Keys, err error) {
	for _, key := range raw {
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, aead)
	}
	return keys, nil
}

// owner binds sealed settings to their row, so that they can't be moved to another name or tenant.
func (s Stored) owner() []byte { return []byte(s.Name + "\x00" + s.Tenant) }

// Seal encrypts a definition.
func (k Keys) Seal(s Stored) ([]byte, error) {
	if len(k) == 0 {
		return nil, ErrNoKey
	}
	plain, err := json.Marshal(s)
	return k[0].Seal(nil, nil, plain, s.owner()), err
}

// Open decrypts a definition. stale means that a key other than the first had sealed it.
func (k Keys) Open(name, tenant string, sealed []byte) (s Stored, stale bool, err error) {
	s = Stored{Name: name, Tenant: tenant}
	if len(k) == 0 {
		return s, false, ErrNoKey
	}
	for i, key := range k {
		if plain, err := key.Open(nil, nil, sealed, s.owner()); err == nil {
			return s, i > 0, json.Unmarshal(plain, &s)
		}
	}
	return s, false, errors.New("no key in OUTBOX_ENCRYPTION_KEY opens its settings: add the key that sealed them to the list")
}
