package pgtemp

import "context"

// Standby copies the server into a new one that streams from it, and returns
// once that accepts read-only connections. It inherits the server's settings
// and password, and needs a Close of its own.
func (s *Server) Standby(ctx context.Context, opts Options) (*Server, error) {
	return create(ctx, s.password, opts, func(standby *Server) error {
		return s.run(ctx, "pg_basebackup", "--pgdata", standby.Dir(),
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	})
}

// Promote makes a standby a primary, and returns once it accepts writes.
func (s *Server) Promote(ctx context.Context) error {
	return s.run(ctx, "pg_ctl", "promote", "--wait")
}
