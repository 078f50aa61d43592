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
	sha256, sha1 hasher

	private ed25519.PrivateKey
	public  ed25519.PublicKey
}

func newSharedKey(raw []byte) *key {
	return &key{
		shared: string(raw),
		sha256: hasher{func() hash.Hash { return hmac.New(sha256.New, raw) }},
		sha1:   hasher{func() hash.Hash { return hmac.New(sha1.New, raw) }},
	}
}

// hasher is one hash or HMAC.
type hasher struct {
	create func() hash.Hash
}

// states lets a busy key reuse its HMAC, since setting one up costs more than
// hashing a small body. The keys share it, so that thousands of them hold no state each.
var states = sync.Pool{New: func() any { return &hashState{scratch: make([]byte, 0, 256)} }}

type hashState struct {
	of   *hasher
	hash hash.Hash
	// scratch saves an allocation: what passes through hash.Hash escapes.
	scratch []byte
}

// sum hashes the prefix's pieces and then the body's. A shorter digest is padded with zeros.
func (h *hasher) sum(prefix []string, body ...[]byte) (digest [sha256.Size]byte) {
	s := states.Get().(*hashState)
	if s.of == h {
		s.hash.Reset()
	} else {
		s.of, s.hash = h, h.create()
	}
	s.hash.Write(appendAll(s.scratch, prefix...))
	for _, piece := range body {
		s.hash.Write(piece)
	}
	copy(digest[:], s.hash.Sum(s.scratch))
	states.Put(s)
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
