package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWrongDSNNeverShowsThePassword(t *testing.T) {
	for dsn, want := range map[string]string{
		"postgres://u:MARK%zz@h/db":                   "percent-encode",
		"postgres://u:MARK/MARK@h/db":                 "percent-encode",
		"postgres://u:a@MARK@h/db":                    "more than one @",
		"postgres://h?connect_timeout=5;MARK":         "connect_timeout",
		"postgres://u:MARK@h?sslmode=on":              "sslmode",
		"host=h password = 'MARK":                     "not a connection string",
		"host=h password=a MARK":                      "not a connection string",
		"jdbc:postgresql://h/db?user=u&password=MARK": "does not start with",
		"postgresql+asyncpg://u:MARK@h/db?ssl=true":   "does not start with",
		"host=h password=MARK sslmode=verify-full sslrootcert=" + t.TempDir() + "/absent": "no such file",
	} {
		err := checkDSN(dsn)
		require.ErrorContains(t, err, want, dsn)
		require.NotContains(t, err.Error(), "MARK")
	}
}

func TestMaskDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"postgresql://u@a:1,[::1]:2/db?pass%77ord=MARK&sslpassword=MARK":           "postgres://u@a:1,[::1]:2/db",
		"host=/run/pg port=1 user=u dbname=db password = 'MARK x' sslmode=disable": "postgres://u@%2Frun%2Fpg:1/db?sslmode=disable",
		"postgres://u:123/MARK@h/db":                                               "***",
	} {
		require.NoError(t, checkDSN(dsn))
		require.Equal(t, want, maskDSN(dsn))
	}
}
