package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const dsnAdvice = "write it as postgres://user:password@host:5432/database, and percent-encode any of % @ / ? # in the password"

var (
	urlScheme = regexp.MustCompile(`^["']?[\w+:]+://`)
	sslMode   = regexp.MustCompile(`(?:^|[?&\s])(sslmode=(?:disable|allow|prefer|require|verify-ca|verify-full))(?:$|[&\s])`)
)

// checkDSN checks a connection string, if there is one.
func checkDSN(dsn string) error {
	if dsn == "" {
		return nil
	}
	// pgconn would take jdbc:postgresql://host?user=x for a keyword and its value.
	if scheme := urlScheme.FindString(dsn); scheme != "" && scheme != "postgres://" && scheme != "postgresql://" {
		return errors.New("does not start with postgres:// or postgresql://: " + dsnAdvice)
	}
	parsed, err := pgconn.ParseConfig(dsn)
	if err != nil {
		return explainDSN(err)
	}
	if strings.Contains(parsed.Host, "@") && !strings.HasPrefix(parsed.Host, "/") {
		// The "host" holds the end of the password, and connection errors would show it.
		return errors.New("has more than one @: " + dsnAdvice)
	}
	return nil
}

// explainDSN keeps only the fixed words of pgconn's error. The rest quotes the
// string, and in a malformed one nobody can tell which part is the password.
func explainDSN(err error) error {
	reason := "unknown cause"
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		blank := *parseErr
		blank.ConnString = ""
		reason = strings.TrimPrefix(blank.Error(), "cannot parse ``: ")
		if end := strings.IndexAny(reason, `:("`); end >= 0 {
			reason = strings.TrimSpace(reason[:end])
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("names a file that can't be read (%s: %w): check the path and its permissions", reason, pathErr.Err)
	}
	if strings.Contains(reason, "TLS") {
		return fmt.Errorf("is not usable (%s): check sslmode and the other ssl parameters", reason)
	}
	return fmt.Errorf("is not a connection string (%s): %s", reason, dsnAdvice)
}

// maskDSN says where a connection string leads. It is built from the parts
// known to be safe, not by removing those known to be secret.
func maskDSN(dsn string) string {
	if dsn == "" {
		return ""
	}
	parsed, err := pgconn.ParseConfig(dsn)
	// An @ in the database's name suggests a password that a / has cut in two.
	if err != nil || strings.Contains(parsed.Database, "@") {
		return "***"
	}
	hosts := []string{hostPort(parsed.Host, parsed.Port)}
	for _, fallback := range parsed.Fallbacks {
		hosts = append(hosts, hostPort(fallback.Host, fallback.Port))
	}
	masked := fmt.Sprintf("postgres://%s@%s/%s",
		url.User(parsed.User), strings.Join(slices.Compact(hosts), ","), url.PathEscape(parsed.Database))
	if m := sslMode.FindStringSubmatch(dsn); m != nil {
		masked += "?" + m[1]
	}
	return masked
}

func hostPort(host string, port uint16) string {
	return net.JoinHostPort(url.PathEscape(host), strconv.Itoa(int(port)))
}
