package config

import (
	"errors"
	"net/url"
	"strings"
)

// parsePortalURL returns an origin. It takes the portal's own path too, as people will paste that.
func parsePortalURL(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil {
		return "", errors.New("must be a scheme and a host, such as https://webhooks.example.com")
	}
	if path := strings.TrimSuffix(u.Path, "/"); path != "" && path != "/portal" || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("has more than a scheme and a host, and the portal is always at /portal/: remove the rest")
	}
	return u.Scheme + "://" + u.Host, nil
}
