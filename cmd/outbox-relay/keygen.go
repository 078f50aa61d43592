package main

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/outbox-relay/outbox-relay/signer"
)

type keygenCmd struct {
	output
	Dialect       string `placeholder:"standard" help:"The dialect that the secret is for."`
	Ed25519       bool   `name:"ed25519" help:"Make a key pair. The private key is the secret; the public key, for the receiver, goes to standard error."`
	EncryptionKey bool   `help:"Make a key for OUTBOX_ENCRYPTION_KEY instead."`
	AdminToken    bool   `help:"Make a token for OUTBOX_ADMIN_TOKEN or OUTBOX_ADMIN_READ_TOKEN instead."`
}

type generatedKey struct {
	Dialect   signer.Dialect `json:"dialect,omitempty"`
	Secret    string         `json:"secret"`
	PublicKey string         `json:"public_key,omitempty"`
}

// Run prints nothing but the secret to standard output, so that $(outbox-relay keygen) works.
func (c keygenCmd) Run() error {
	key, err := c.generate()
	if err != nil {
		return usageError{err}
	}
	if key.PublicKey != "" && !c.JSON {
		fmt.Fprintln(os.Stderr, "public key, for the receiver:", key.PublicKey)
	}
	return c.print(key, func(w io.Writer) { fmt.Fprintln(w, key.Secret) })
}

func (c keygenCmd) generate() (key generatedKey, err error) {
	if c.AdminToken {
		if c.Dialect != "" || c.Ed25519 || c.EncryptionKey {
			return key, errors.New("--admin-token makes nothing else: leave out --dialect, --ed25519 and --encryption-key")
		}
		return generatedKey{Secret: "outbox_" + rand.Text() + rand.Text()}, nil
	}
	if c.EncryptionKey {
		if c.Dialect != "" || c.Ed25519 {
			return key, errors.New("--encryption-key makes no signing secret: leave out --dialect and --ed25519")
		}
		random := make([]byte, 32)
		_, _ = rand.Read(random) // documented never to fail
		return generatedKey{Secret: base64.StdEncoding.EncodeToString(random)}, nil
	}
	if key.Dialect, err = signer.ParseDialect(cmp.Or(c.Dialect, string(signer.Standard))); err != nil {
		return key, fmt.Errorf("--dialect: %w", err)
	}
	if c.Ed25519 {
		key.Secret, key.PublicKey, err = signer.GenerateKeyPair(key.Dialect)
	} else {
		key.Secret, err = signer.GenerateSecret(key.Dialect)
	}
	return key, err
}
