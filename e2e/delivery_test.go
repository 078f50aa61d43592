package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestCommittedEventIsSentAndRolledBackOneIsNot(t *testing.T) {
	w := harness.New(t)
	w.Run()
	w.Exec(`BEGIN; INSERT INTO outbox.events (id, type, payload) VALUES ('undone', 'test', '{}'); ROLLBACK`)
	w.Exec(`BEGIN; INSERT INTO outbox.events (id, type, payload) VALUES ('kept', 'test', '{}');
		SAVEPOINT s; INSERT INTO outbox.events (id, type, payload) VALUES ('undone-too', 'test', '{}'); ROLLBACK TO s; COMMIT`)
	w.Settle()

	require.Equal(t, []string{"kept"}, w.Receiver.Accepted())
	require.Equal(t, []string{"kept default 1 200"}, harness.Values[string](w,
		`SELECT concat_ws(' ', event_id, endpoint, attempt, status_code, error, response) FROM outbox.attempts`))
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM outbox.deliveries`))
}
