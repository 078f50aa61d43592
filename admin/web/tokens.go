package web

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"strings"
	"sync"
)

// Role is what a token may do. A greater one may do all that a lesser may.
type Role int

// The roles.
const (
	Nobody   Role = iota
	Reader        // changes nothing, and sees no secret
	Operator      // does everything
)

// Tokens are compared as digests, which are of one length. No field of it prints a token.
type Tokens struct {
	admin, read []byte
	// root is slow to derive, since whoever holds a link or a session can test guesses at the admin token against its signature.
	root func() []byte
}

// NewTokens takes the admin token and the read-only one, which may be empty.
func NewTokens(admin, read string) Tokens {
	return Tokens{digest(admin), digest(read), sync.OnceValue(func() []byte {
		// About 40 ms, which the first page can bear.
		key, err := pbkdf2.Key(sha256.New, admin, []byte("outbox-relay admin token"), 200_000, sha256.Size)
		if err != nil {
			panic(err) // only for key and salt lengths other than these
		}
		return key
	})}
}

// FollowTokens makes Tokens anew only when current returns others.
func FollowTokens(current func() (admin, read string)) func() Tokens {
	var mu sync.Mutex
	var t Tokens
	return func() Tokens {
		mu.Lock()
		defer mu.Unlock()
		if admin, read := current(); !hmac.Equal(t.admin, digest(admin)) || !hmac.Equal(t.read, digest(read)) {
			t = NewTokens(admin, read)
		}
		return t
	}
}

func digest(token string) []byte {
	if token == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Role checks a token, in a time that does not depend on how much of it is right.
func (t Tokens) Role(token string) Role {
	given := digest(strings.TrimSpace(token))
	admin, read := subtle.ConstantTimeCompare(given, t.admin), subtle.ConstantTimeCompare(given, t.read)
	switch {
	case given == nil:
	case admin == 1:
		return Operator
	case read == 1:
		return Reader
	}
	return Nobody
}

// Key derives a signing key for one purpose. It is the same on each replica, and changes with
// the admin token. A Reader's changes with either token, so that replacing one ends what it began.
func (t Tokens) Key(role Role, purpose string) []byte {
	mac := hmac.New(sha256.New, t.root())
	mac.Write([]byte(purpose + "\x00"))
	if role == Reader {
		mac.Write(append([]byte{byte(role)}, t.read...))
	}
	return mac.Sum(nil)
}

// Bearer is the token in an Authorization header, or empty.
func Bearer(header string) string {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
