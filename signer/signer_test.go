package signer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyADialectsOwnHeaderStopsRetries(t *testing.T) {
	for _, tc := range []struct{ header, value, dialect string }{
		{"x-slack-no-retry", "1", "slack"},
		{"x-slack-no-retry", "0", ""},
		{"webhook-delivery", "abort-message", "svix"},
		{"webhook-delivery", "1", ""},
	} {
		response := http.Header{}
		response.Set(tc.header, tc.value)
		for name, v := range vectors {
			require.Equal(t, name == tc.dialect, v.signer(t).StopsRetries(response), "%s: %v", name, tc)
		}
	}
}
