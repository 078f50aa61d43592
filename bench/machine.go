package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

func describeMachine(ctx context.Context, pg *pgtemp.Server) (string, error) {
	conn, err := pgx.Connect(ctx, pg.URL("postgres"))
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	var postgres string
	if err := conn.QueryRow(ctx, `SELECT format('Postgres %s, fsync %s, shared_buffers %s',
		split_part(current_setting('server_version'), ' ', 1),
		current_setting('fsync'), current_setting('shared_buffers'))`).Scan(&postgres); err != nil {
		return "", err
	}
	cpu, _ := procField("/proc/cpuinfo", "model name") // ARM kernels give none.
	return fmt.Sprintf("%d cores of %s, shared by Postgres, the sender and the receiver\n%s; %s; River %s",
		runtime.NumCPU(), cmp.Or(cpu, runtime.GOARCH), postgres, runtime.Version(), riverVersion()), nil
}

func riverVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "github.com/riverqueue/river" {
				return dep.Version
			}
		}
	}
	return "(unknown)"
}
