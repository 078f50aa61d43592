package pgtemp

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/outbox-relay/outbox-relay/internal/child"
)

// Command prepares one of the server's own programs, such as psql or pg_dump,
// to run as the server's user with the PG* variables set to reach it. That
// user may not be able to open the caller's files: use Stdin and Stdout.
func (s *Server) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin.dir, name), args...)
	cmd.Dir = s.root
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner.credential}
	cmd.Env = append(child.EnvWithout("PG", "PSQL"),
		"HOME="+s.root, "TMPDIR="+s.root, "LC_ALL=C", "PGDATA="+s.Dir(),
		"PGHOST="+host, "PGSSLMODE=disable",
		"PGUSER="+superuser, "PGPASSWORD="+s.password, "PGDATABASE=postgres")
	// initdb runs before there is a port, and refuses an empty one.
	if s.port.number != "" {
		cmd.Env = append(cmd.Env, "PGPORT="+s.port.number)
	}
	return cmd
}

// UnsetEnv removes the PG* variables from this process. They describe the
// user's own database, yet pgx applies those that a URL does not override.
func UnsetEnv() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name)
		}
	}
}

// run runs a program to its end, and reports its output if it fails.
func (s *Server) run(ctx context.Context, name string, args ...string) error {
	var output bytes.Buffer
	cmd := s.Command(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	// The whole group, because pg_basebackup forks.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	process, err := child.Start(cmd, syscall.SIGTERM)
	if err != nil {
		return fmt.Errorf("%w: check that user id %d may run the programs in %s", err, s.owner.uid(), s.bin.dir)
	}
	if err := process.Wait(context.WithoutCancel(ctx)); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s failed (%w):\n%s", name, err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}
