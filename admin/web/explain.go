package web

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
)

// Fault is one thing that is wrong with a request.
type Fault struct {
	Field   string // as JSON spells it; empty if no one field is at fault
	Message string
}

func (f Fault) String() string {
	if f.Field == "" {
		return f.Message
	}
	return f.Field + ": " + f.Message
}

// Explain gives an operation's error its HTTP status, and splits it by field. Its texts are for operators.
func Explain(err error) (status int, faults []Fault) {
	wrong := admin.Each[*admin.Invalid](err)
	for _, e := range wrong {
		if strings.HasPrefix(e.Field, "OUTBOX_") {
			// No other input would do, until the relay's settings are changed.
			return http.StatusConflict, []Fault{{Message: e.Error()}}
		}
		faults = append(faults, Fault{strings.ReplaceAll(e.Field, "-", "_"), withoutDashes(e.Err.Error())})
	}
	switch {
	case len(wrong) > 0:
		return http.StatusUnprocessableEntity, faults
	case errors.Is(err, admin.ErrNotFound):
		return http.StatusNotFound, []Fault{{Message: err.Error()}}
	case errors.Is(err, admin.ErrConflict):
		return http.StatusConflict, []Fault{{Message: withoutDashes(err.Error())}}
	case errors.Is(err, admin.ErrBusy):
		return http.StatusTooManyRequests, []Fault{{Message: err.Error()}}
	}
	// Whatever else fails an operation is Postgres, the way to it, or a stop.
	return http.StatusServiceUnavailable, []Fault{{Message: err.Error()}}
}

var flag = regexp.MustCompile(` --(all|dead|event|force|key|since|tenant)\b`)

// withoutDashes turns the flags that a message names into fields.
func withoutDashes(message string) string {
	return strings.ReplaceAll(flag.ReplaceAllString(message, " $1"), "all-tenants", "all_tenants")
}
