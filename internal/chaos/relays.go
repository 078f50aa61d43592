package chaos

import (
	"context"
	"fmt"
	"strings"

	"github.com/outbox-relay/outbox-relay/internal/proxy"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// replica is one relay of the deployment, through all of its restarts.
type replica struct {
	*relayproc.Process
	env []string
	// Its two ways to Postgres, which can fail apart.
	queries, replication *proxy.Proxy
}

func (r *run) addReplica(ctx context.Context) error {
	queries, databaseURL, err := r.db.route()
	if err != nil {
		return err
	}
	replication, replicationURL, err := r.db.route()
	if err != nil {
		return err
	}
	relay := &replica{queries: queries, replication: replication, env: []string{
		"OUTBOX_DATABASE_URL=" + databaseURL,
		"OUTBOX_REPLICATION_URL=" + replicationURL,
		"OUTBOX_ENDPOINT_URL=" + r.receiver.server.URL,
		"OUTBOX_ENDPOINT_SECRET=" + secret,
		"OUTBOX_ENDPOINT_TIMEOUT=" + requestTimeout.String(),
		// Too long for bad luck to exhaust, so each event has to arrive.
		"OUTBOX_ENDPOINT_RETRY=10ms" + strings.Repeat(",50ms", 200),
	}}
	r.relays = append(r.relays, relay)
	return r.launch(ctx, relay)
}

// launch starts a relay's next process, and returns once that can be asked to stop.
func (r *run) launch(ctx context.Context, relay *replica) error {
	process, err := relayproc.Start(r.Binary, relay.env, "run")
	if err != nil {
		return err
	}
	relay.Process, r.processes = process, append(r.processes, process)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return process.WaitFor(ctx, "starting")
}

// leader is the relay that led last, or any if that one has been replaced since.
func (r *run) leader(ctx context.Context) (*replica, error) {
	name, err := queryValue[string](ctx, r.db.server, `SELECT leader FROM outbox.leadership`)
	for _, relay := range r.relays {
		if strings.Contains(name, fmt.Sprintf("(pid %d)", relay.Pid())) {
			return relay, nil
		}
	}
	return r.relays[0], err
}

// victim is mostly the leader.
func (r *run) victim(ctx context.Context) (*replica, error) {
	if other := r.relays[r.random.IntN(len(r.relays))]; r.random.IntN(4) == 0 {
		return other, nil
	}
	return r.leader(ctx)
}

// checkAlive fails if a relay has exited by itself.
func (r *run) checkAlive() error {
	for _, relay := range r.relays {
		select {
		case <-relay.Done():
			return relay.Exited()
		default:
		}
	}
	return nil
}

func (r *run) logs() string {
	var all strings.Builder
	for _, process := range r.processes {
		fmt.Fprintf(&all, "relay %d:\n%s\n", process.Pid(), process.Log())
	}
	fmt.Fprintf(&all, "Postgres, since its last start:\n%s", r.db.server.Log())
	return all.String()
}
