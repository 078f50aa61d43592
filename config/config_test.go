package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zapcore"
)

const (
	testSecret = "whsec_MARKYm94LXJlbGF5LXRlc3Qta2V5LTAxMjM0NTY3ODk="
	setURL     = "OUTBOX_ENDPOINT_URL=https://receiver.test/hooks"
	setSecret  = "OUTBOX_ENDPOINT_SECRET=" + testSecret
)

func load(t *testing.T, environ ...string) *Config {
	t.Helper()
	c, err := Load(environ)
	require.NoError(t, err)
	return c
}

// refused returns the names that Load reports, and checks that it shows no secret.
func refused(t *testing.T, environ ...string) []string {
	t.Helper()
	_, err := Load(environ)
	require.Error(t, err, "%q", environ)
	require.NotContains(t, err.Error(), "MARK")
	var names []string
	for line := range strings.Lines(err.Error()) {
		name, _, _ := strings.Cut(line, ":")
		names = append(names, name)
	}
	return names
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEmptyVariablesTakeTheirDefaults(t *testing.T) {
	var environ []string
	for _, v := range (variables{}).list() {
		environ = append(environ, v.name+"= \n", v.name+"_FILE=")
	}
	c := load(t, environ...)
	c.environ, c.files, c.paths = nil, nil, nil
	require.Equal(t, &Config{
		Admin:  Admin{Addr: "127.0.0.1:9754"},
		Schema: "outbox", Migrate: true, MaxInFlight: 1024, ShutdownTimeout: 20 * time.Second, LogLevel: zapcore.InfoLevel,
		Retention: 7 * 24 * time.Hour, HTTPAddr: defaultHTTPAddr, settings: load(t).settings,
	}, c)
	for _, s := range c.Settings() {
		require.True(t, s.Default, s.Name)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	c := load(t, "OUTBOX_DATABASE_URL= postgres://db.test/app\n", "OUTBOX_SCHEMA=My_Outbox ", "OUTBOX_MIGRATE=No",
		"OUTBOX_TABLE= public.Events", "OUTBOX_COLUMNS=id=uuid, type=$kind ", "OUTBOX_START=Now", "OUTBOX_ENVIRONMENT=Prod EU\r\n",
		"OUTBOX_MAX_IN_FLIGHT= 8", "OUTBOX_SHUTDOWN_TIMEOUT=1M", "OUTBOX_LOG_LEVEL=WARNING", "OUTBOX_LOG_FORMAT=JSON",
		"OUTBOX_RETENTION=Forever", "OUTBOX_DEAD_RETENTION=36H")
	c.environ, c.files, c.paths = nil, nil, nil
	require.Equal(t, &Config{
		Admin:       Admin{Addr: "127.0.0.1:9754"},
		DatabaseURL: "postgres://db.test/app", ReplicationURL: "postgres://db.test/app", Schema: "my_outbox",
		Table: "public.Events", Columns: "id=uuid, type=$kind", Start: "now", Environment: "Prod EU",
		MaxInFlight: 8, ShutdownTimeout: time.Minute, LogLevel: zapcore.WarnLevel, LogFormat: "json",
		DeadRetention: 36 * time.Hour, HTTPAddr: defaultHTTPAddr, settings: c.settings,
	}, c)
}

func TestEveryWrongValueIsReportedByName(t *testing.T) {
	var environ, names []string
	for _, entry := range []string{
		"DATABASE_URL=postgres://u:MARK@h:port", "REPLICATION_URL=MARK", "SCHEMA=a-b", "MIGRATE=maybe", "START=later",
		"ENVIRONMENT=a\nb", "RETENTION=0", "DEAD_RETENTION=never", "ENCRYPTION_KEY=MARK", "ALLOW_NETWORKS=lan",
		"MAX_IN_FLIGHT=65537", "SHUTDOWN_TIMEOUT=20", "LOG_LEVEL=loud", "LOG_FORMAT=xml",
		"ENDPOINT_URL=MARK", "ENDPOINT_SECRET=MARK", "ENDPOINT_PREVIOUS_SECRET=MARK2", "ENDPOINT_FORMAT=xml",
		"ENDPOINT_OPTIONS=a=b", "ENDPOINT_TYPES=*.a", "ENDPOINT_FILTER=1",
		"ENDPOINT_RETRY=1", "ENDPOINT_TIMEOUT=0s", "ENDPOINT_CONCURRENCY=-1", "ENDPOINT_RATE=1",
		"ENDPOINT_ORDERING=a\nb", "ENDPOINT_HEADERS=MARK",
	} {
		name, _, _ := strings.Cut(entry, "=")
		environ, names = append(environ, prefix+entry), append(names, prefix+name)
	}
	require.Equal(t, names, refused(t, environ...))
}

func TestSchemaName(t *testing.T) {
	load(t, "OUTBOX_SCHEMA=_"+strings.Repeat("a", 39))
	for _, name := range []string{"1a", "PG_x", "é", `a"; --`, "a\nb", strings.Repeat("a", 41)} {
		require.Equal(t, []string{"OUTBOX_SCHEMA"}, refused(t, "OUTBOX_SCHEMA="+name))
	}
}

func TestHalfAnEndpoint(t *testing.T) {
	require.Equal(t, "default", load(t, setURL, setSecret).Endpoint.Name)
	require.Equal(t, []string{"OUTBOX_ENDPOINT_SECRET"}, refused(t, setURL))
	require.Equal(t, []string{"OUTBOX_ENDPOINT_URL"}, refused(t, setSecret))
	require.Contains(t, refused(t, "OUTBOX_ENDPOINT_TYPES=*"), "OUTBOX_ENDPOINT_URL")

	_, err := Load([]string{setSecret, "OUTBOX_ENDPOINT_ULR=https://receiver.test"})
	require.ErrorContains(t, err, "did you mean OUTBOX_ENDPOINT_URL?")
}

func TestSecretFiles(t *testing.T) {
	secrets := map[string]string{
		"DATABASE_URL": "postgres://u:p@a.test/app", "REPLICATION_URL": "host=b.test password=p",
		"ENDPOINT_URL": "https://receiver.test/a", "ENDPOINT_SECRET": testSecret,
		"ENDPOINT_PREVIOUS_SECRET": strings.Replace(testSecret, "MARK", "AAAA", 1), "ENDPOINT_HEADERS": "A: 1\r\nB: 2",
	}
	for _, layout := range []string{"%s", "%s\n", "\uFEFF%s\r\n"} {
		var direct, files []string
		for name, value := range secrets {
			direct = append(direct, prefix+name+"="+value)
			files = append(files, prefix+name+"_FILE="+writeFile(t, fmt.Sprintf(layout, value)))
		}
		want, got := load(t, direct...), load(t, files...)
		require.Equal(t, want.Endpoint.Fingerprint(), got.Endpoint.Fingerprint())
		want.Endpoint, got.Endpoint = nil, nil
		want.environ, want.files, want.paths = got.environ, got.files, got.paths
		require.Equal(t, want, got)
	}
}

func TestWrongSecretFileIsReportedOnce(t *testing.T) {
	const name = "OUTBOX_ENDPOINT_SECRET_FILE"
	for _, path := range []string{
		writeFile(t, ""), writeFile(t, "\r\n"), writeFile(t, "MARK"), writeFile(t, "\xff\xfew\x00"),
		writeFile(t, testSecret+strings.Repeat(" ", maxSecretFile)), t.TempDir(), testSecret,
	} {
		require.Equal(t, []string{name}, refused(t, setURL, name+"="+path))
	}
	require.Equal(t, []string{name}, refused(t, setURL, setSecret, name+"="+writeFile(t, testSecret)))
}

func TestSettingsShowNoSecret(t *testing.T) {
	settings := load(t, setSecret, "OUTBOX_DATABASE_URL=postgres://app:MARK@db.test:6432/shop?sslmode=require",
		"OUTBOX_ENDPOINT_URL=https://MARK:MARK@receiver.test:8443/MARK?MARK", "OUTBOX_ENDPOINT_HEADERS=X-Key: MARK",
		"OUTBOX_ENDPOINT_PREVIOUS_SECRET="+strings.Replace(testSecret, "Ym94", "AAAA", 1), "OUTBOX_ENDPOINT_RETRY=Slack").Settings()
	text, err := json.Marshal(settings)
	require.NoError(t, err)
	require.NotContains(t, string(text), "MARK")
	require.Contains(t, string(text), `{"name":"OUTBOX_SCHEMA","value":"outbox","default":true}`)
	require.Subset(t, settings, []Setting{
		{"OUTBOX_DATABASE_URL", "postgres://app@db.test:6432/shop?sslmode=require", false},
		{"OUTBOX_REPLICATION_URL", "postgres://app@db.test:6432/shop?sslmode=require", true},
		{"OUTBOX_ENDPOINT_URL", "https://receiver.test:8443", false},
		{"OUTBOX_ENDPOINT_SECRET", "***", false},
		{"OUTBOX_ENDPOINT_PREVIOUS_SECRET", "***", false},
		{"OUTBOX_ENDPOINT_HEADERS", "Authorization: ***, X-Key: ***", false},
		{"OUTBOX_ENDPOINT_RETRY", "0s,1m,5m", false},
		{"OUTBOX_ENDPOINT_TIMEOUT", "15s", true},
	})
}

func FuzzLoad(f *testing.F) {
	f.Add("SCHEMA", "a")
	f.Add("ENDPOINT_RETRY", "1d")
	f.Add("DATABASE_URL", "postgres://u:p@h:1/d")
	f.Fuzz(func(t *testing.T, name, value string) {
		entry := prefix + name + "=" + value
		// Keep the fuzzer away from variables and parameters that open files.
		if namesAFile.MatchString(entry) {
			return
		}
		c, err := Load([]string{setURL, setSecret, entry})
		require.NotEqual(t, c == nil, err == nil)
	})
}

var namesAFile = regexp.MustCompile(`(?i)file|ssl|service|%`)
