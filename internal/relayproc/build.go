package relayproc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/outbox-relay/outbox-relay"

// Build compiles the static binary into dir, and returns its path. It must be
// called from within the checkout. flags go to go build.
func Build(ctx context.Context, dir string, flags ...string) (string, error) {
	// Build in the root module, so that a caller in another module, such as
	// the benchmark, gets the dependency versions that users get.
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("find the source of %s: %w; run this inside the checkout, with go on PATH", module, err)
	}
	binary, err := filepath.Abs(filepath.Join(dir, "outbox-relay"))
	if err != nil {
		return "", err
	}
	// Stamping fails in a checkout that another user owns.
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", binary}, flags...)
	cmd := exec.CommandContext(ctx, "go", append(args, "./cmd/outbox-relay")...)
	cmd.Dir = strings.TrimSpace(string(root))
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the relay: %w\n%s", err, out)
	}
	return binary, nil
}
