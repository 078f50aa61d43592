package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTyposGetAWarning(t *testing.T) {
	for typed, meant := range map[string]string{
		"OUTBOX_DATABSE_URL":         "OUTBOX_DATABASE_URL",
		"OUTBOX_DB_URL":              "OUTBOX_DATABASE_URL",
		"OUTBOX_RELAY_DATABASE_URL":  "OUTBOX_DATABASE_URL",
		"outbox_schema":              "OUTBOX_SCHEMA",
		"OUTBOX_SECRET":              "OUTBOX_ENDPOINT_SECRET",
		"OUTBOX_WEBHOOK_URL":         "OUTBOX_ENDPOINT_URL",
		"OUTBOX_ENDPOINT_TYPE":       "OUTBOX_ENDPOINT_TYPES",
		"OUTBOX_ENDPOINT_SECRETFILE": "OUTBOX_ENDPOINT_SECRET_FILE",
	} {
		want := typed + " is not a setting and is ignored: did you mean " + meant + "?"
		require.Equal(t, []string{want}, load(t, typed+"=x").Warnings)
	}
}

func TestAdminVariableWithoutTheTokenGetsAWarning(t *testing.T) {
	require.Equal(t, []string{"OUTBOX_ADMIN_ADDR has no effect, as the admin listener is off: set OUTBOX_ADMIN_TOKEN"}, load(t, "OUTBOX_ADMIN_ADDR=:1").Warnings)
}

func TestForeignVariablesAreLeftAlone(t *testing.T) {
	c := load(t, "PATH=/bin", "NO_EQUALS_SIGN", "OUTBOX_=x", "OUTBOX_POLL_INTERVAL=1s",
		"OUTBOX_PORT=tcp://192.0.2.1:80", "OUTBOX_RELAY_PORT=tcp://192.0.2.1:8080", "OUTBOX_RELAY_SERVICE_HOST=192.0.2.1",
		"OUTBOX_RELAY_SERVICE_PORT_HTTP=8080", "OUTBOX_RELAY_PORT_8080_TCP=tcp://192.0.2.1:8080",
		"OUTBOX_RELAY_PORT_8080_TCP_ADDR=192.0.2.1", "OUTBOX_ENDPOINT_PORT=tcp://192.0.2.1:80")
	require.Empty(t, c.Warnings)
	require.Nil(t, c.Endpoint)
}
