package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestEndpointChangesNeedNoRestart(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Run()
	w.Insert("", "before")
	r := w.AddEndpoint("shop")
	w.Insert("", "after")
	r.Await("after")

	w.Must("endpoints", "pause", "shop")
	w.Insert("", "collected")
	w.Settle()
	require.Empty(t, r.Requests("collected"))
	w.Must("endpoints", "resume", "shop")
	r.Await("collected")

	imported := harness.NewReceiver(t)
	out := w.Pipe(fmt.Sprintf(`{"name": "crm", "all_tenants": true, "url": %q, "secret": %q}`, imported.URL, harness.Secret), "endpoints", "import")
	require.Zero(t, out.Status, out.Stderr)
	w.Insert("", "last")
	w.Quiesce()
	require.Equal(t, []string{"last"}, imported.Accepted())
	require.Equal(t, []string{"after", "collected", "last"}, r.Accepted())
}
