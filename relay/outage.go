package relay

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// mostCauses is how many different reasons one outage logs as they come.
	mostCauses = 5
	// A later change of reason is logged after changeAfter, and a reason that lasts is repeated for whoever looks late.
	changeAfter = time.Minute
	remindAfter = 5 * time.Minute
)

// outage is what the log has said since the relay last worked.
type outage struct {
	began, loggedAt time.Time
	causes          []string // the first few
	latest          string
}

// isNews reports whether a reason to wait deserves a line, and if so takes it as logged.
func (o *outage) isNews(reason string, now time.Time) bool {
	// Ports, addresses, process ids and durations vary from try to try.
	cause := strings.Join(strings.FieldsFunc(reason, unicode.IsDigit), "")
	switch silence := now.Sub(o.loggedAt); {
	case len(o.causes) < mostCauses && !slices.Contains(o.causes, cause):
		o.causes = append(o.causes, cause)
	case silence < changeAfter, silence < remindAfter && cause == o.latest:
		return false
	}
	if o.began.IsZero() {
		o.began = now
	}
	o.latest, o.loggedAt = cause, now
	return true
}
