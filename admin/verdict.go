package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Verdict is what became of an event at one endpoint. docs/history.md lists the verdicts and the reasons' codes.
type Verdict struct {
	Endpoint string `json:"endpoint"`
	// Removed means that the endpoint is gone. A later one may have its name.
	Removed bool     `json:"removed"`
	Verdict string   `json:"verdict"`
	Reasons []Reason `json:"reasons"`
	// Delivery is its unfinished delivery, if it has one.
	Delivery *store.Unfinished   `json:"delivery"`
	Attempts []store.PastAttempt `json:"attempts"`

	discardedAt time.Time
}

// Reason explains a verdict, to a script and to a person.
type Reason struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

func (v *Verdict) because(code, format string, args ...any) {
	v.Reasons = append(v.Reasons, Reason{code, fmt.Sprintf(format, args...)})
}

func (v *Verdict) is(verdict, code, format string, args ...any) {
	v.Verdict = verdict
	v.because(code, format, args...)
}

// verdicts gives one for each endpoint of the audience, and for each removed one that the trail names.
func (in *inquiry) verdicts() []Verdict {
	type identity struct {
		name    string
		removed bool
	}
	rows, found := map[string]store.Endpoint{}, map[identity]*Verdict{}
	at := func(id identity) *Verdict {
		if found[id] == nil {
			found[id] = &Verdict{Endpoint: id.name, Removed: id.removed, Reasons: []Reason{}, Attempts: []store.PastAttempt{}}
		}
		return found[id]
	}
	for _, row := range in.audience.Endpoints {
		rows[row.Name] = row
		at(identity{name: row.Name})
	}
	// An attempt has the relay's time, which may be behind the server's, so its transaction must agree.
	owner := func(name string, when time.Time, writer int64) *Verdict {
		row, exists := rows[name]
		return at(identity{name, !exists || when.Before(row.CreatedAt) && (row.SinceXID == nil || writer < *row.SinceXID)})
	}
	for _, attempt := range in.Attempts {
		v := owner(attempt.Endpoint, attempt.StartedAt, attempt.Writer)
		v.Attempts = append(v.Attempts, attempt)
	}
	for _, discard := range in.Discards {
		owner(discard.Endpoint, discard.At, discard.Writer).discardedAt = discard.At
	}
	for _, u := range in.Unfinished {
		_, exists := rows[u.Endpoint]
		if v := at(identity{u.Endpoint, !exists}); v.Delivery == nil || u.State == "pending" {
			v.Delivery = &u
		}
	}

	j := judge{inquiry: in, subject: endpoint.Subject{Event: in.Event}, routes: map[[2]string]parsedRoute{}}
	verdicts := make([]Verdict, 0, len(found))
	for _, v := range found {
		if row := rows[v.Endpoint]; !in.byRecord(v, row) {
			j.withoutRecord(v, row)
		}
		verdicts = append(verdicts, *v)
	}
	slices.SortFunc(verdicts, func(a, b Verdict) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.Endpoint, b.Endpoint)) })
	return verdicts
}

// rank puts last what is least likely to be the answer.
func (v *Verdict) rank() int {
	switch {
	case v.Verdict == "not_subscribed":
		return 2
	case v.Removed:
		return 1
	}
	return 0
}

// byRecord gives the verdict if the trail has one.
func (in *inquiry) byRecord(v *Verdict, row store.Endpoint) bool {
	success := slices.IndexFunc(v.Attempts, store.PastAttempt.Succeeded)
	switch d := v.Delivery; {
	case d != nil && d.State == "pending" && !v.Removed:
		v.Verdict = "pending"
		in.whyPending(v)
		in.obstacles(v, row)
	case d != nil && !v.Removed:
		v.is("dead", "last_error", "%s", *cmp.Or(d.LastError, new("no error is on record")))
	case success >= 0:
		v.is("delivered", "accepted", "accepted at %s", moment(v.Attempts[success].StartedAt))
		return true
	case !v.discardedAt.IsZero():
		v.is("discarded", "discarded", "given up at %s", moment(v.discardedAt))
	case v.Removed:
		v.is("discarded", "endpoint_removed", "its endpoint was removed")
	case len(v.Attempts) > 0:
		v.is("discarded", "dropped", "it failed, and its delivery was dropped")
	default:
		return false
	}
	if success >= 0 {
		v.because("accepted", "this is a replay: it was accepted at %s", moment(v.Attempts[success].StartedAt))
	}
	return true
}

func (in *inquiry) whyPending(v *Verdict) {
	switch d := v.Delivery; {
	case d.Behind != nil:
		v.because("behind", "behind event %s of its key", *d.Behind)
	case d.NextAttemptAt == nil:
	case !d.NextAttemptAt.After(in.Now):
		v.because("due", "due since %s", moment(*d.NextAttemptAt))
	case d.Attempts > 0:
		v.because("retry", "retry at %s", moment(*d.NextAttemptAt))
	default:
		v.because("scheduled", "scheduled for %s", moment(*d.NextAttemptAt))
	}
}

// obstacles adds what keeps anything from reaching the endpoint.
func (in *inquiry) obstacles(v *Verdict, row store.Endpoint) {
	if row.State != store.Active {
		v.because("endpoint_"+string(row.State), "%s", strings.TrimSuffix(fmt.Sprintf("the endpoint is %s: %s", row.State, row.Reason), ": "))
	}
	if row.FailingSince != nil {
		v.because("endpoint_failing", "the endpoint has been failing since %s", moment(*row.FailingSince))
	}
	if row.Problem != "" && row.Problem != row.Reason {
		v.because("endpoint_problem", "the relay can't send to the endpoint: %s", row.Problem)
	}
	if !in.Running {
		v.because("no_relay", "no relay is running")
	}
	if in.Waiting != "" {
		v.because("relay_waiting", "the relay is waiting: %s", in.Waiting)
	}
}
