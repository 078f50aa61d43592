package listen

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// request is what a signature may cover, and when it arrived.
type request struct {
	header http.Header
	body   []byte
	at     time.Time
}

// cause is a reason why a request was refused.
type cause struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

func causef(kind, format string, args ...any) []cause {
	return []cause{{kind, fmt.Sprintf(format, args...)}}
}

// diagnose explains a request that c refuses. It undoes one mistake at a time,
// and names the one whose undoing makes the signature match.
func diagnose(c signer.Config, req request) []cause {
	detected := signer.Detect(req.header)
	if len(detected) == 0 {
		return causef("unsigned", "the request has no signature header of any dialect: give the sender a secret, "+
			"and check that no proxy removes headers")
	}
	var causes []cause
	if d := actualDialect(c, req, detected); d != c.Dialect {
		c = signer.Config{Dialect: d, Secrets: c.Secrets}
		causes = causef("dialect", "the request is in the %s dialect: use --dialect %[1]s, or change the sender's", d)
	}
	causes = append(causes, explainSignature(c, req)...)
	if slices.ContainsFunc(causes, func(c cause) bool { return c.Kind == "unknown" }) {
		return causes // the timestamp is anyone's word
	}
	return append(causes, explainClock(c.Dialect, req)...)
}

// actualDialect prefers one in which the signature matches to one whose headers are merely there.
func actualDialect(c signer.Config, req request, detected []signer.Dialect) signer.Dialect {
	if matcher(c, req)(req.body) || explainOptions(c, req) != nil {
		return c.Dialect
	}
	for _, d := range detected {
		if d != c.Dialect && matcher(signer.Config{Dialect: d, Secrets: c.Secrets}, req)(req.body) {
			return d
		}
	}
	if slices.Contains(detected, c.Dialect) {
		return c.Dialect
	}
	return detected[0]
}

// matcher tests whether the request's signature is that of a body, whatever its
// age. It passes over a secret that the dialect can't use.
func matcher(c signer.Config, req request) func(body []byte) bool {
	c.Secrets = slices.DeleteFunc(slices.Clone(c.Secrets), func(secret string) bool {
		_, err := signer.NewVerifier(c.Dialect, secret)
		return err != nil
	})
	verifier, err := c.NewVerifier()
	if err != nil {
		return func([]byte) bool { return false }
	}
	return func(body []byte) bool {
		_, err := verifier.VerifyAt(req.header, body, req.at)
		return err == nil || errors.Is(err, signer.ErrTooOld) || errors.Is(err, signer.ErrTooNew)
	}
}

// explainSignature returns nothing if the signature is right.
func explainSignature(c signer.Config, req request) []cause {
	matches := matcher(c, req)
	if matches(req.body) {
		return nil
	}
	if c.Dialect == signer.GitLabToken {
		return causef("secret", "the token differs from the secret: copy it again")
	}
	if causes := explainOptions(c, req); causes != nil {
		return causes
	}
	if causes := explainHMAC(c, req); causes != nil {
		return causes
	}
	form, exhausted := findSignedBody(req.body, matches)
	if form != "" {
		return causef("body", "the body changed after it was signed: the signature matches it %s. "+
			"Send the very bytes that were signed, through nothing that parses or trims them", form)
	}
	tried := "or with the body in other common layouts"
	if !exhausted {
		tried = "and the body is too large or deep to try in every layout"
	}
	return causef("unknown", "no match in another dialect, with the secret read in other ways, %s. "+
		"The sender's secret or options differ, or what it signed was altered beyond recovery", tried)
}

// explainOptions tries each option's default and each of its choices.
func explainOptions(c signer.Config, req request) []cause {
	for _, option := range c.Dialect.Options() {
		for _, value := range append(option.Choices, option.Default) {
			changed := c
			changed.Options = signer.Options{}
			maps.Copy(changed.Options, c.Options)
			changed.Options[option.Name] = value
			if matcher(changed, req)(req.body) {
				return causef("options", "the signature matches with --options %s=%s", option.Name, value)
			}
		}
	}
	return nil
}

func explainClock(d signer.Dialect, req request) []cause {
	stamp, err := strconv.ParseInt(signedParts(d, req.header).timestamp, 10, 64)
	if err != nil {
		return nil
	}
	signedAt := time.Unix(stamp, 0)
	age := req.at.Truncate(time.Second).Sub(signedAt)
	switch {
	case age.Abs() <= signer.Tolerance:
		return nil
	case req.at.Sub(time.UnixMilli(stamp)).Abs() <= signer.Tolerance:
		return causef("clock", "the timestamp is in milliseconds: the sender must sign and send seconds")
	case age > 0:
		return causef("clock", "it was signed at %s, %s before it arrived: a clock is wrong, "+
			"or the request was replayed without being signed again", signedAt.UTC().Format(time.RFC3339), age)
	}
	return causef("clock", "it was signed at %s, %s after it arrived: the sender's clock is ahead, or this one is behind",
		signedAt.UTC().Format(time.RFC3339), age.Abs())
}
