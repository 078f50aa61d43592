//go:build deploy && linux

// Package deploy tests the image, the compose file and the manifests without a container engine.
// The tests need root, and take turns, because they use the ports that those files name.
package deploy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/child"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

const (
	// podIP is loopback too, but does not reach a listener that is on 127.0.0.1 alone.
	podIP = "127.0.0.2"
	hosts = "127.0.0.1 localhost\n" + podIP + " postgres receiver example.com\n"
)

// scratch lasts for all tests.
var scratch = os.Getenv("DEPLOY_TEST_SCRATCH")

func TestMain(m *testing.M) {
	step := isolate
	if scratch != "" {
		step = func() error { return runIsolated(m) }
	}
	if err := step(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// isolate runs the tests again with mounts of their own, on a network that has only loopback.
func isolate() error {
	dir, err := os.MkdirTemp("", "outbox-relay-deploy-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(child.EnvWithout("OUTBOX_", "KUBE", "HELM_", "COMPOSE_"), "DEPLOY_TEST_SCRATCH="+dir, "KUBECONFIG="+filepath.Join(dir, "kubeconfig"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	p, err := child.Start(cmd, syscall.SIGKILL)
	if err != nil {
		return fmt.Errorf("make namespaces for the tests: %w: run them as root", err)
	}
	return p.Wait(context.Background())
}

func runIsolated(m *testing.M) error {
	pgtemp.UnsetEnv()
	file := filepath.Join(scratch, "hosts")
	if err := errors.Join(os.Chdir(".."), os.Chmod(scratch, 0o755), exec.Command("ip", "link", "set", "lo", "up").Run(),
		os.WriteFile(file, []byte(hosts), 0o644), syscall.Mount(file, "/etc/hosts", "", syscall.MS_BIND, "")); err != nil {
		return err
	}
	m.Run()
	return nil
}

// try runs a program at the root of the repository. Its error quotes standard error.
func try(stdin string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), err
}

func must(t *testing.T, args ...string) string {
	t.Helper()
	out, err := try("", args...)
	require.NoError(t, err)
	return out
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), mode))
}

// process is a program that ends with the test. Its log is shown if the test fails.
type process struct {
	*child.Process
	t       *testing.T
	logFile string
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	log, err := os.CreateTemp(scratch, "log")
	require.NoError(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	started, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(t, err)
	p := &process{started, t, log.Name()}
	t.Cleanup(func() {
		p.Kill()
		if text := p.log(); t.Failed() {
			t.Logf("%s:\n%s", cmd, text[max(0, len(text)-3000):])
		}
	})
	return p
}

func (p *process) log() string { return read(p.t, p.logFile) }

// await waits for a state, and fails at once if the process exits first.
func (p *process) await(what string, reached func() bool) {
	p.t.Helper()
	harness.Eventually(p.t, what, func() bool {
		select {
		case <-p.Done():
			p.t.Fatalf("the process exited before %s", what)
		default:
		}
		return reached()
	})
}

func (p *process) stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	require.NoError(p.t, p.Wait(harness.Context(p.t)))
}
