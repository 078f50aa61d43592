package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPortalURL(t *testing.T) {
	for _, text := range []string{"https://a.example:8443", "HTTPS://a.example:8443/\n", " https://a.example:8443/portal/"} {
		origin, err := parsePortalURL(text)
		assert.NoError(t, err, text)
		assert.Equal(t, "https://a.example:8443", origin)
	}
	for _, text := range []string{"a.example", "ftp://a.example", "https://", "https://u:p@a.example", "https://a.example/hooks", "https://a.example?x=1"} {
		_, err := parsePortalURL(text)
		assert.Error(t, err, text)
	}
}
