package admin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

func FuzzOnlyItsOwnTokenOpensALink(f *testing.F) {
	p := new(Admin).Portal(func() []byte { return []byte("key") })
	token, _, err := p.Link(NewLink{Tenant: "acme"})
	require.NoError(f, err)
	for _, seed := range []string{"", "A", "=", ".", "\n"} {
		f.Add(uint(0), uint(0), seed)
		f.Add(uint(len(token)-1), uint(1), seed)
		f.Add(uint(len(token)), uint(0), seed)
	}
	f.Fuzz(func(t *testing.T, at, cut uint, insert string) {
		rest := token[at%uint(len(token)+1):]
		changed := strings.TrimSuffix(token, rest) + insert + rest[cut%uint(len(rest)+1):]
		_, err := p.Open(changed)
		require.Equal(t, changed == token, err == nil, changed)
	})
}

func FuzzTenantTypesTakeNoOperatorEvent(f *testing.F) {
	for _, seed := range []string{"*", "o*", "outbox*", "outbox.*", "a,\n outbox.endpoint.failing", "\u00a0outbox.*", "a\routbox.*", "a,,b,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := checkTenantTypes([]string{text})
		if err != nil {
			require.Len(t, Each[*Refusal](err), 1)
			return
		}
		patterns, err := endpoint.ParsePatterns(list)
		require.NoError(t, err)
		for _, eventType := range []string{event.EndpointFailing, event.EndpointRecovered, event.EndpointDisabled, event.DeliveryDead} {
			require.False(t, patterns.Match(eventType))
		}
	})
}
