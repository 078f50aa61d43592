package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

func TestOptionsAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{
		"api_version=2025-01,shop_domain=a.myshopify.com",
		" Shop-Domain = a.myshopify.com , API_VERSION=2025-01, ",
		"api_version=2025-01\r\n\r\nshop_domain=a.myshopify.com\r\n",
	} {
		require.Equal(t, "api_version=2025-01,shop_domain=a.myshopify.com", mustBuild(t, Settings{Dialect: "shopify", Options: text}).Masked().Options)
	}
}

func TestWrongOptionSaysWhatIsRight(t *testing.T) {
	for _, tc := range []struct{ dialect, options, want string }{
		{"stripe", "version=1", `"version" is not an option of the stripe dialect: use ["api_version" "livemode"]`},
		{"stripe", "livemode=maybe", `livemode must be one of ["true" "false"]`},
		{"stripe", "livemode", "option 1 has no ="},
		{"stripe", "livemode=true,LIVEMODE=false", "given twice"},
		{"stripe", "api_version=", "such as 2026-05-27.dahlia"},
		{"stripe", `api_version="2026"`, `can't hold '"'`},
		{"slack", "team_id=T1 api_app_id=A1", "with commas between options"},
		{"slack", "team_id=T1;api_app_id=A1", "with commas between options"},
		{"shopify", "shop_domain=https://a.myshopify.com", "write it like relay.myshopify.com"},
		{"standard", "endpoint_id=a.b", `can't hold '.'`},
	} {
		_, err := build(Settings{Dialect: tc.dialect, Options: tc.options})
		require.ErrorContains(t, err, "options: ")
		require.ErrorContains(t, err, tc.want)
	}
}

func TestEndpointIDDefaultsToTheName(t *testing.T) {
	for options, want := range map[string]string{"": "billing~eu", "endpoint_id=ep_1": "ep_1"} {
		e, err := New("billing.eu", Settings{URL: testURL, Secret: testSecret, Options: options})
		require.NoError(t, err)
		options, err := signer.ParseOptions(e.Options)
		require.NoError(t, err)
		require.Equal(t, want, options["endpoint_id"])
	}
}
