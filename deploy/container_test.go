//go:build deploy && linux

package deploy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// container runs programs in the image as an engine would: as its user, on a
// read-only root, and with no variable but those given.
type container struct {
	t     *testing.T
	image *image
	files string // the root, for the test to write to
	root  string
	user  string
	env   []string
}

func newContainer(t *testing.T, env ...string) *container {
	img := nativeImage(t)
	c := &container{t, img, t.TempDir(), t.TempDir(), img.Config.User, slices.Concat(img.Config.Env, env)}
	must(t, "cp", "-a", img.root+"/.", c.files)
	require.NoError(t, os.Chmod(c.files, 0o755))
	write(t, c.files+"/etc/hosts", hosts, 0o644)
	require.NoError(t, os.MkdirAll(c.files+"/proc", 0o755))
	require.NoError(t, syscall.Mount(c.files, c.root, "", syscall.MS_BIND, ""))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(c.root, syscall.MNT_DETACH)) })
	require.NoError(t, syscall.Mount("", c.root, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	require.NoError(t, syscall.Mount("proc", c.root+"/proc", "proc", syscall.MS_RDONLY, ""))
	return c
}

func (c *container) command(args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Args: args, Env: c.env, Dir: "/", SysProcAttr: runAs(c.t, c.user)}
	cmd.SysProcAttr.Chroot = c.root
	for _, entry := range c.env {
		if dir, ok := strings.CutPrefix(entry, "PATH="); ok {
			cmd.Path = filepath.Join(dir, args[0])
		}
	}
	return cmd
}

func runAs(t *testing.T, user string) *syscall.SysProcAttr {
	var id syscall.Credential
	_, err := fmt.Sscanf(user, "%d:%d", &id.Uid, &id.Gid)
	require.NoError(t, err)
	require.NotZero(t, id.Uid, "the user is root")
	return &syscall.SysProcAttr{Credential: &id}
}

// start runs the entry point with args, or else with the image's own.
func (c *container) start(args ...string) *process {
	if len(args) == 0 {
		args = c.image.Config.Cmd
	}
	return start(c.t, c.command(slices.Concat(c.image.Config.Entrypoint, args)...))
}

func (c *container) healthy() bool {
	check := c.image.Config.Healthcheck.Test
	require.Equal(c.t, "CMD", check[0], "the image has no shell")
	_, err := output(c.command(check[1:]...))
	return err == nil
}

// get asks a port of the pod. The status is 0 if nothing answers.
func get(port int, path string) (status int, body string) {
	response, err := http.Get(fmt.Sprintf("http://%s:%d%s", podIP, port, path))
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func answers(port int, path string) func() bool {
	return func() bool {
		status, _ := get(port, path)
		return status == http.StatusOK
	}
}

// serveTLS puts the receiver at https://example.com, which is loopback here.
func serveTLS(t *testing.T, receiver *harness.Receiver) {
	target, err := url.Parse(receiver.URL)
	require.NoError(t, err)
	l, err := net.Listen("tcp", podIP+":443")
	require.NoError(t, err)
	server := &httptest.Server{Listener: l, Config: &http.Server{Handler: httputil.NewSingleHostReverseProxy(target)}}
	server.StartTLS()
	t.Cleanup(server.Close)
}

// newWorld is a database, and a receiver at https://example.com.
func newWorld(t *testing.T) *harness.World {
	w := (&harness.World{T: t, Receiver: harness.NewReceiver(t)}).On(harness.NewServer(t, nil), "postgres")
	serveTLS(t, w.Receiver)
	return w
}

// serveOn5432 forwards Postgres's usual port to the server.
func serveOn5432(t *testing.T, server *pgtemp.Server) {
	l, err := net.Listen("tcp", ":5432")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			if backend, err := net.Dial("tcp", server.Addr()); err == nil {
				go pipe(client, backend)
				go pipe(backend, client)
			}
		}
	}()
}
