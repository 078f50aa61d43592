package e2e

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// login is a role and its connection string.
type login struct {
	w         *harness.World
	name, url string
}

func (l login) env() []string { return []string{"OUTBOX_DATABASE_URL=" + l.url} }

func superuserOf(w *harness.World) login { return login{w, "postgres", w.Server.URL(w.Database)} }

// newLogin creates a role whose name needs quotes, and is its own in the cluster.
func newLogin(w *harness.World, name, options string) login {
	name += "-" + w.Database
	w.Exec(`CREATE ROLE "` + name + `" LOGIN PASSWORD 'password' ` + options)
	u, err := url.Parse(w.Server.URL(w.Database))
	require.NoError(w.T, err)
	u.User = url.UserPassword(name, "password")
	return login{w, name, u.String()}
}

// try feeds SQL to psql, as if it had been pasted there.
func (l login) try(sql string, flags ...string) (string, error) {
	cmd := l.w.Server.Command(harness.Context(l.w.T), "psql", append([]string{"-XqAt", "-v", "ON_ERROR_STOP=1", "-f", "-", "-d", l.url}, flags...)...)
	cmd.Stdin = strings.NewReader(sql)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (l login) psql(sql string, flags ...string) string {
	l.w.T.Helper()
	out, err := l.try(sql, flags...)
	require.NoError(l.w.T, err, "%s\n%.500s", out, sql)
	return strings.TrimSpace(out)
}

// printedSQL finds the first SQL that a message says to run, up to where the prose resumes.
var printedSQL = regexp.MustCompile(`(?m)run:? ([A-Z]{4,} .*?)(?:$|, then | \(on | and | or )`)

// followAdvice runs, as the superuser, the SQL that a message gives as its fix.
func followAdvice(w *harness.World, message string) {
	w.T.Helper()
	match := printedSQL.FindStringSubmatch(message)
	require.NotNil(w.T, match, "no SQL in: %s", message)
	superuserOf(w).psql(match[1])
}

// waitsBecause returns the reason that the relay logs, once one contains text.
func waitsBecause(t *testing.T, r *harness.Relay, text string) (reason string) {
	t.Helper()
	harness.Eventually(t, "the relay to wait because "+text, func() bool {
		for line := range strings.Lines(r.Log()) {
			var entry struct{ Msg, Reason string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "waiting" && strings.Contains(entry.Reason, text) {
				reason = entry.Reason
			}
		}
		return reason != ""
	})
	return reason
}

// findings are the doctor's, one a line, as "level check: message".
type findings []string

// consult runs the doctor, and checks that its exit status follows from its findings.
func consult(w *harness.World, env ...string) (all findings) {
	w.T.Helper()
	out := w.Command(env, "doctor", "--json")
	var report admin.Report
	require.NoError(w.T, json.Unmarshal([]byte(out.Stdout), &report), out.Stderr)
	for _, f := range report.Findings {
		require.NotContains(w.T, f.Message, "could not be checked")
		all = append(all, string(f.Level)+" "+f.Check+": "+f.Message)
	}
	status := min(len(all.starting("fail")), 1)
	require.Equal(w.T, status, out.Status, all)
	require.Equal(w.T, status == 0, report.OK, all)
	return all
}

func (all findings) starting(prefix string) (some findings) {
	for _, f := range all {
		if strings.HasPrefix(f, prefix) {
			some = append(some, f)
		}
	}
	return some
}

// one returns the only finding with this prefix.
func (all findings) one(t *testing.T, prefix string) string {
	t.Helper()
	some := all.starting(prefix)
	require.Len(t, some, 1, "%q among:\n%s", prefix, strings.Join(all, "\n"))
	return some[0]
}

// cure follows the advice of the finding with this prefix, and sees it go. A reload takes a moment.
func cure(w *harness.World, prefix string, env ...string) {
	w.T.Helper()
	followAdvice(w, consult(w, env...).one(w.T, prefix))
	harness.Eventually(w.T, "the end of "+prefix, func() bool { return len(consult(w, env...).starting(prefix)) == 0 })
}
