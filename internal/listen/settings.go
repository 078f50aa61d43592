package listen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/signer"
)

// Setting is a value, and the flag or variable to blame if it is wrong.
type Setting struct{ Source, Value string }

// Settings are the command's settings as people write them.
type Settings struct {
	Dialect, Options Setting
	Secrets          []Setting

	Status, Delay string
	ReplyHeaders  []string
	JSON, Verbose bool
}

func blame(source string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", source, err)
}

// signing reports every wrong setting, and never shows a secret.
func (s Settings) signing() (c signer.Config, err error) {
	var problems []error
	if len(s.Secrets) == 0 {
		problems = append(problems, errors.New("no secret to verify with: give the sender's in --secret or OUTBOX_ENDPOINT_SECRET, "+
			"or make one with `outbox-relay keygen`"))
	}
	c.Dialect, err = signer.ParseDialect(cmp.Or(s.Dialect.Value, string(signer.Standard)))
	if err != nil {
		// The form of the secrets and the options depends on it.
		return c, errors.Join(append(problems, blame(s.Dialect.Source, err))...)
	}
	for _, secret := range s.Secrets {
		c.Secrets = append(c.Secrets, strings.TrimSpace(secret.Value))
		problems = append(problems, blame(secret.Source, checkSecret(c.Dialect, secret.Value)))
	}
	if c.Options, err = signer.ParseOptions(s.Options.Value); err == nil {
		c.Options, err = c.Dialect.Resolve(c.Options)
	}
	return c, errors.Join(append(problems, blame(s.Options.Source, err))...)
}

func checkSecret(dialect signer.Dialect, secret string) error {
	_, err := signer.NewVerifier(dialect, secret)
	if err == nil {
		return nil
	}
	suited := slices.DeleteFunc(signer.Dialects(), func(d signer.Dialect) bool {
		_, err := signer.NewVerifier(d, secret)
		return err != nil
	})
	if len(suited) == 0 {
		return err
	}
	return fmt.Errorf("%w; or, if the sender is not %s, give --dialect: this secret suits %q", err, dialect, suited)
}
