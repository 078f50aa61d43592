package web

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRoles(t *testing.T) {
	both := NewTokens("admin-token", "read-token")
	for token, want := range map[string]Role{
		"admin-token": Operator, " admin-token\r\n": Operator, "read-token": Reader,
		"": Nobody, " ": Nobody, "admin-toke": Nobody, "admin-token2": Nobody, "ADMIN-TOKEN": Nobody,
	} {
		assert.Equal(t, want, both.Role(token), "%q", token)
	}
	assert.Equal(t, Nobody, NewTokens("admin-token", "").Role(""), "an unset token matches nothing")
}

func TestKeysFollowTheirTokens(t *testing.T) {
	first, newRead, newAdmin := NewTokens("a", "r"), NewTokens("a", "r2"), NewTokens("a2", "r")
	assert.Equal(t, first.Key(Operator, "p"), newRead.Key(Operator, "p"))
	assert.NotEqual(t, first.Key(Operator, "p"), newAdmin.Key(Operator, "p"))
	assert.NotEqual(t, first.Key(Operator, "p"), first.Key(Operator, "q"))
	assert.NotEqual(t, first.Key(Reader, "p"), newRead.Key(Reader, "p"))
	assert.NotEqual(t, first.Key(Reader, "p"), newAdmin.Key(Reader, "p"))
	assert.NotEqual(t, NewTokens("a", "").Key(Reader, "p"), NewTokens("a", "").Key(Operator, "p"))
}

func TestTheSlowKeyIsMadeOnceForEachToken(t *testing.T) {
	token := "a"
	tokens := FollowTokens(func() (string, string) { return token, "" })
	root := tokens().root()
	// From Python's hashlib.pbkdf2_hmac.
	assert.Equal(t, "eba0778da051a2006f4503549d15218f7c0eecb41ab7375e14f6a855bbb2fb5d", hex.EncodeToString(root))
	assert.Same(t, &root[0], &tokens().root()[0])
	token = "b"
	assert.Equal(t, Operator, tokens().Role("b"))
}
