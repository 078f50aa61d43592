package signer

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"hash"
	"sync"
)

// key is one secret, ready for use: either shared, or one or both halves of an Ed25519 pair.
type key struct {
	shared       string
	sha256, sha1 *hasher

	private ed25519.PrivateKey
	public  ed25519.PublicKey
}

func newSharedKey(raw []byte) *key {
	return &key{
		shared: string(raw),
		sha256: newHasher(func() hash.Hash { return hmac.New(sha256.New, raw) }),
		sha1:   newHasher(func() hash.Hash { return hmac.New(sha1.New, raw) }),
	}
}

// hasher pools the states of one hash or HMAC: setting an HMAC up costs more
// than hashing a small body.
type hasher struct {
	states sync.Pool
}

type hashState struct {
	hash hash.Hash
	// scratch saves an allocation: what passes through hash.Hash escapes.
	scratch []byte
}

func newHasher(create func() hash.Hash) *hasher {
	return &hasher{states: sync.Pool{New: func() any {
		return &hashState{hash: create(), scratch: make([]byte, 0, 256)}
	}}}
}

// sum hashes the prefix's pieces and then the body's. A shorter digest is padded with zeros.
func (h *hasher) sum(prefix []string, body ...[]byte) (digest [sha256.Size]byte) {
	s := h.states.Get().(*hashState)
	s.hash.Reset()
	s.hash.Write(appendAll(s.scratch, prefix...))
	for _, piece := range body {
		s.hash.Write(piece)
	}
	copy(digest[:], s.hash.Sum(s.scratch))
	h.states.Put(s)
	return digest
}

func appendAll(dst []byte, pieces ...string) []byte {
	for _, piece := range pieces {
		dst = append(dst, piece...)
	}
	return dst
}

// equal compares a received signature with the right one, in constant time.
func equal(got string, want []byte) bool {
	return hmac.Equal([]byte(got), want)
}

// room is enough for a timestamp and two signatures, so that they are built on the stack.
const room = 256
