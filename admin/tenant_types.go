package admin

import (
	"context"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// operatorTypes starts every pattern that can match an operator event.
const operatorTypes = "outbox."

const (
	maxTenantTypes = 200
	// maxTypesText bounds what an endpoint's types take of the leader's memory.
	maxTypesText = 8 << 10
	// typesExamined is how many of a tenant's events are read to find its types.
	typesExamined = 2000
)

// offerable reports whether a tenant could subscribe to this, as one item of its list.
func offerable(pattern string) bool {
	parsed, err := endpoint.ParsePatterns(pattern)
	return err == nil && slices.Equal(parsed, []string{pattern}) && isLine(pattern, maxType) && !strings.HasPrefix(pattern, operatorTypes)
}

func checkTenantTypes(lists []string) (string, error) {
	text := strings.Join(lists, ",")
	if len(text) > maxTypesText {
		return "", wrong("types", "The list of types is over %d characters long. Shorten it with patterns such as order.*.", maxTypesText)
	}
	var types []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		switch item = strings.TrimSpace(item); {
		case item == "" || slices.Contains(types, item):
		case strings.HasPrefix(item, operatorTypes):
			return "", wrong("types", "Types that start with “%s” are reserved. Remove %.40q.", operatorTypes, item)
		case !offerable(item):
			return "", wrong("types", "%.40q is not an event type. Write one bare, like order.paid, or end it with a *, like order.*.", item)
		case len(types) == maxTenantTypes:
			return "", wrong("types", "Choose at most %d types. A pattern such as order.* counts as one.", maxTenantTypes)
		default:
			types = append(types, item)
		}
	}
	if len(types) == 0 {
		return "", wrong("types", "Choose at least one event type, or choose all events.")
	}
	return strings.Join(types, ","), nil
}

// Types lists the event types to offer: the link's, and those of the tenant's own recent events.
func (t *Tenant) Types(ctx context.Context) ([]string, error) {
	o, _, err := t.admin.tables(ctx)
	if err != nil {
		return nil, err
	}
	types := slices.Clone(t.grant.Types)
	for _, table := range o.Tables {
		found, err := table.TypesOf(ctx, t.admin.store.Pool(), t.grant.Tenant, typesExamined, maxTenantTypes)
		if err != nil {
			return nil, err
		}
		types = append(types, slices.DeleteFunc(found, func(eventType string) bool { return !offerable(eventType) })...)
	}
	slices.Sort(types)
	return slices.Compact(types), nil
}
