package endpoint

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"
)

// sealedFormat is the first byte of sealed settings. In format 1 the rest is
// AES-256-GCM's nonce, Stored as JSON, and the tag. Every later release must open it.
const sealedFormat = 1

// Keys are the encryption keys. The first seals, and any opens.
type Keys []cipher.AEAD

// errNoKey means that there is nothing to seal or open with.
var errNoKey = errors.New("OUTBOX_ENCRYPTION_KEY is not set: give every relay and command the same key, which `outbox-relay keygen --encryption-key` makes")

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
func (s Stored) owner() []byte {
	return append([]byte{sealedFormat}, s.Name+"\x00"+s.Tenant...)
}

// Seal encrypts a definition.
func (k Keys) Seal(s Stored) ([]byte, error) {
	if len(k) == 0 {
		return nil, errNoKey
	}
	plain, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return k[0].Seal([]byte{sealedFormat}, nil, plain, s.owner()), nil
}

// Open decrypts a definition. stale means that a key other than the first had sealed it.
func (k Keys) Open(name, tenant string, sealed []byte) (s Stored, stale bool, err error) {
	s = Stored{Name: name, Tenant: tenant}
	if len(k) == 0 {
		return s, false, errNoKey
	}
	sealed, known := bytes.CutPrefix(sealed, []byte{sealedFormat})
	if !known {
		return s, false, errors.New("its settings are damaged, or were sealed by a later release: upgrade outbox-relay, or add the endpoint again")
	}
	for i, key := range k {
		plain, err := key.Open(nil, nil, sealed, s.owner())
		if err != nil {
			continue
		}
		// To ignore a setting could send what it was meant to hold back, and to seal again would lose it.
		dec := json.NewDecoder(bytes.NewReader(plain))
		dec.DisallowUnknownFields()
		if err := dec.Decode(&s); err != nil {
			return Stored{Name: name, Tenant: tenant}, false, fmt.Errorf("it has a setting from a later release (%w): upgrade outbox-relay", err)
		}
		return s, i > 0, nil
	}
	return s, false, errors.New("no key in OUTBOX_ENCRYPTION_KEY opens its settings: add the key that sealed them to the list")
}
