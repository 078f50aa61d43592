//go:build slow

package demo

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/child"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

func TestDemo(t *testing.T) {
	binary, err := relayproc.Build(t.Context(), t.TempDir())
	require.NoError(t, err)

	t.Run("tells the story and takes an event from psql", func(t *testing.T) {
		s := startDemo(t, binary)
		for _, text := range []string{
			`"data":{"order": 1, "total": 42}`, "ROLLBACK", `"type":"cart.abandoned"`, "status 503", "pending",
			`"type":"order.paid"`, `"type":"order.packed"`, `"type":"order.shipped"`,
		} {
			s.readUntil(text)
		}
		s.useConsole()
		out, err := exec.CommandContext(t.Context(), "sh", "-c", s.readUntil("hello.world")).CombinedOutput()
		require.NoError(t, err, "%s", out)
		s.readUntil(`"data":{"from": "psql"}`)
		require.NotContains(t, s.seen, `"data":{"order": 2`)
		s.interrupt()
		require.Greater(t, len(s.children), 2, "the relay, Postgres and its workers")
	})

	for _, moment := range []string{"Starting", "goes down"} {
		t.Run("Ctrl-C at "+moment, func(t *testing.T) {
			s := startDemo(t, binary)
			s.readUntil(moment)
			s.interrupt()
		})
	}

	t.Run("ends when nobody reads", func(t *testing.T) {
		s := startDemo(t, binary)
		s.readUntil("Starting")
		require.NoError(t, s.pipe.Close())
		s.requireCleanExit()
	})

	t.Run("its children die with it", func(t *testing.T) {
		s := startDemo(t, binary)
		s.readUntil("verified")
		s.noteChildren()
		s.process.Kill()
		require.Eventually(t, func() bool { return len(s.survivors()) == 0 }, 20*time.Second, 20*time.Millisecond)
	})
}

// session is a demo as its user sees it.
type session struct {
	t        *testing.T
	tmp      string
	process  *child.Process
	pipe     *os.File
	lines    *bufio.Scanner
	seen     string
	children []string
}

func startDemo(t *testing.T, binary string) *session {
	t.Helper()
	// Not t.TempDir, which Postgres's user can't enter when we are root.
	tmp, err := os.MkdirTemp("/tmp", "demo-test-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(tmp)) })
	require.NoError(t, os.Chmod(tmp, 0o755))

	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	require.NoError(t, r.SetReadDeadline(time.Now().Add(2*time.Minute)))

	cmd := exec.CommandContext(t.Context(), binary, "demo")
	cmd.Stdout, cmd.Stderr = w, w
	// The user's own settings must not reach the demo's relay or connection.
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp, "OUTBOX_SCHEMA=theirs", "PGOPTIONS=-c no_such_setting=1")
	process, err := child.Start(cmd, syscall.SIGTERM)
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	require.NoError(t, w.Close())
	return &session{t: t, tmp: tmp, process: process, pipe: r, lines: bufio.NewScanner(r)}
}

// readUntil returns the next line that holds text.
func (s *session) readUntil(text string) string {
	s.t.Helper()
	for s.lines.Scan() {
		s.seen += s.lines.Text() + "\n"
		if strings.Contains(s.lines.Text(), text) {
			return s.lines.Text()
		}
	}
	require.FailNow(s.t, "the demo never printed "+text, s.seen)
	return ""
}

// useConsole signs in as the demo says to, and waits for its faulty receiver to show.
func (s *session) useConsole() {
	s.t.Helper()
	lastWord := func(line string) string { return line[strings.LastIndexByte(line, ' ')+1:] }
	address, token := lastWord(s.readUntil("Console ")), lastWord(s.readUntil("Sign in with"))
	s.readUntil("/portal/#")
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	require.Eventually(s.t, func() bool {
		resp, err := (&http.Client{Jar: jar}).PostForm(address+"sign-in", url.Values{"token": {token}})
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		page, _ := io.ReadAll(resp.Body)
		return bytes.Contains(page, []byte("acme-billing"))
	}, 90*time.Second, 250*time.Millisecond)
}

// interrupt does what a terminal does on Ctrl-C: it signals the whole group.
func (s *session) interrupt() {
	s.t.Helper()
	s.noteChildren()
	require.NoError(s.t, syscall.Kill(-s.process.Pid(), syscall.SIGINT))
	s.readUntil("Stopped")
	s.requireCleanExit()
}

func (s *session) requireCleanExit() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	require.NoError(s.t, s.process.Wait(ctx))
	require.Empty(s.t, s.survivors())
	files, err := os.ReadDir(s.tmp)
	require.NoError(s.t, err)
	require.Empty(s.t, files)
}

// noteChildren remembers the demo's descendants, to check later that they are gone.
func (s *session) noteChildren() {
	parents := []string{strconv.Itoa(s.process.Pid())}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for len(parents) > 0 {
		var children []string
		for _, stat := range stats {
			pid := filepath.Base(filepath.Dir(stat))
			if parent, ok := liveParent(pid); ok && slices.Contains(parents, parent) {
				children = append(children, pid)
			}
		}
		s.children, parents = append(s.children, children...), children
	}
}

func (s *session) survivors() []string {
	return slices.DeleteFunc(slices.Clone(s.children), func(pid string) bool {
		_, ok := liveParent(pid)
		return !ok
	})
}

// liveParent returns the parent of a process that has not exited.
func liveParent(pid string) (string, bool) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 || fields[0] == "Z" {
		return "", false
	}
	return fields[1], true
}
