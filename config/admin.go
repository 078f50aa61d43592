package config

import (
	"errors"
	"fmt"
	"strings"
)

const minToken, maxToken = 16, 1024

// Admin configures the listener of the API, the console and the portal. It is off without a Token.
type Admin struct {
	Addr, Token, ReadToken string
	// PortalURL is an origin, or empty.
	PortalURL string
}

func (c *Config) parseAdmin(env *environment, v variables) {
	addr, err := ParseListenAddr(v.AdminAddr, "127.0.0.1")
	env.check(prefix+"ADMIN_ADDR", err)
	c.Admin = Admin{Addr: addr, Token: v.AdminToken, ReadToken: v.AdminReadToken}
	env.check(prefix+"ADMIN_TOKEN", checkToken(v.AdminToken))
	err = checkToken(v.AdminReadToken)
	if v.AdminReadToken != "" && v.AdminReadToken == v.AdminToken {
		err = errors.New("is the same as OUTBOX_ADMIN_TOKEN, so it could change everything: give it a token of its own")
	}
	env.check(prefix+"ADMIN_READ_TOKEN", err)
	c.Admin.PortalURL, err = parsePortalURL(v.PortalURL)
	env.check(prefix+"PORTAL_URL", err)
	for _, name := range []string{prefix + "ADMIN_ADDR", prefix + "ADMIN_READ_TOKEN", prefix + "PORTAL_URL"} {
		if env.has(name) && v.AdminToken == "" {
			c.Warnings = append(c.Warnings, name+" has no effect, as the admin listener is off: set OUTBOX_ADMIN_TOKEN")
		}
	}
}

func checkToken(token string) error {
	const remedy = "make one with `outbox-relay keygen --admin-token`"
	switch {
	case token == "":
	case len(token) < minToken:
		return fmt.Errorf("is too short, at under %d characters: %s", minToken, remedy)
	case len(token) > maxToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("must fit a header, as at most %d ASCII characters with no space or line end: %s", maxToken, remedy)
	}
	return nil
}

func maskToken(token string) string {
	if token == "" {
		return ""
	}
	return "***"
}
