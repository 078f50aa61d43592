package signer

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
	"sync"
)

type digest = [sha256.Size]byte

// key computes HMAC-SHA256 under one secret. Setting an HMAC up costs more
// than hashing a small body, so the states are pooled.
type key struct {
	states sync.Pool
}

type macState struct {
	mac hash.Hash
	// scratch saves an allocation: what passes through hash.Hash escapes.
	scratch []byte
}

func newKey(raw []byte) *key {
	return &key{states: sync.Pool{New: func() any {
		return &macState{mac: hmac.New(sha256.New, raw), scratch: make([]byte, 0, 192)}
	}}}
}

// sum returns the HMAC of the prefix's pieces followed by the body's.
func (k *key) sum(prefix []string, body ...[]byte) digest {
	s := k.states.Get().(*macState)
	defer k.states.Put(s)

	s.mac.Reset()
	text := s.scratch
	for _, piece := range prefix {
		text = append(text, piece...)
	}
	s.mac.Write(text)
	for _, piece := range body {
		s.mac.Write(piece)
	}
	return digest(s.mac.Sum(s.scratch))
}
