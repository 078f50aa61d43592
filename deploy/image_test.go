//go:build deploy && linux

package deploy

import (
	"debug/elf"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImageHoldsTheBinaryAndAuthoritiesAlone(t *testing.T) {
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		img := buildImage(t, arch)
		require.Equal(t, arch, img.Architecture)
		require.ElementsMatch(t, []string{caBundle, "/usr/local/bin/outbox-relay"},
			strings.Fields(must(t, "find", img.root, "-type", "f", "-printf", `/%P\n`)))
		binary, err := elf.Open(img.root + "/usr/local/bin/outbox-relay")
		require.NoError(t, err)
		require.Equal(t, machine, binary.Machine)
		require.NoError(t, binary.Close())
	}
}

func TestImageSendsAndChecksItsHealth(t *testing.T) {
	w := newWorld(t)
	w.Set("OUTBOX_ENDPOINT_URL=https://example.com/webhooks")
	c := newContainer(t, w.Env...)
	version, err := output(c.command("outbox-relay", "version"))
	require.NoError(t, err)
	require.Contains(t, version, release)

	require.False(t, c.healthy())
	relay := c.start()
	relay.await("it is healthy", c.healthy)
	relay.await("it is ready", answers(9753, "/readyz"))
	w.Insert("", "a")
	w.Receiver.Await("a")
	relay.stop()
	require.False(t, c.healthy())
}

// The limit is given in files that are laid out as a cgroup's, so no kernel enforces it.
func TestCollectorAimsBelowTheContainersLimit(t *testing.T) {
	const limit = 24 << 20
	w := newWorld(t)
	heapGoal := func(memoryMax string) int {
		c := newContainer(t, append(w.Env, "GODEBUG=gctrace=1")...)
		require.NoError(t, syscall.Unmount(c.root+"/proc", 0))
		write(t, c.files+"/proc/self/cgroup", "0::/\n", 0o644)
		write(t, c.files+"/proc/self/mountinfo", "2 1 0:2 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n", 0o644)
		write(t, c.files+"/sys/fs/cgroup/memory.max", memoryMax, 0o644)
		relay := c.start()
		defer relay.stop()
		relay.await("it is ready", answers(9753, "/readyz"))
		before := len(relay.log())
		var goals [][]string
		relay.await("two collections", func() bool {
			w.Exec(`INSERT INTO outbox.events (type, payload) SELECT 'test', json_build_array(repeat('x', 50000)) FROM generate_series(1, 10)`)
			goals = regexp.MustCompile(`(\d+) MB goal`).FindAllStringSubmatch(relay.log()[before:], -1)
			return len(goals) >= 2
		})
		goal, err := strconv.Atoi(goals[1][1])
		require.NoError(t, err)
		return goal << 20
	}
	require.Greater(t, heapGoal("max"), limit/2)
	require.LessOrEqual(t, heapGoal(strconv.Itoa(limit)), limit/2)
}

func TestDistStampsTheVersion(t *testing.T) {
	dir := t.TempDir()
	dist := []string{"make", "dist", "DIST=" + dir, "PLATFORMS=linux/" + runtime.GOARCH}
	must(t, append(dist, "VERSION="+release)...)
	check := exec.Command("sha256sum", "--check", "SHA256SUMS")
	check.Dir = dir
	checked, err := output(check)
	require.NoError(t, err)
	name := "outbox-relay_" + release + "_linux_" + runtime.GOARCH
	require.Equal(t, name+".tar.gz: OK", checked)
	must(t, "tar", "-C", dir, "-xf", dir+"/"+name+".tar.gz")
	require.Contains(t, must(t, dir+"/"+name+"/outbox-relay", "version"), "outbox-relay "+release+" ")

	_, err = try("", append(dist, "VERSION=feature/x")...)
	require.ErrorContains(t, err, "give one such as v1.2.3")
}
