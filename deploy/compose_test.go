//go:build deploy && linux

package deploy

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

type service struct {
	Build       *struct{ Dockerfile string }
	Command     []string
	Environment map[string]string
	User        string
	Volumes     []struct{ Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Healthcheck struct {
		Test    []string
		Disable bool
	}
}

func (s service) container(t *testing.T) *container {
	require.Equal(t, "Dockerfile", s.Build.Dockerfile)
	return newContainer(t, environ(s.Environment)...)
}

func environ(variables map[string]string) (env []string) {
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

func TestComposeShowsWebhooksFlowing(t *testing.T) {
	services := decode[struct{ Services map[string]service }](t, must(t, "docker-compose", "config", "--format=json")).Services
	require.ElementsMatch(t, []string{"postgres", "migrate", "relay", "receiver", "shop"}, slices.Collect(maps.Keys(services)))

	startPostgres(t, services["postgres"])
	migrate := services["migrate"]
	require.NoError(t, migrate.container(t).start(migrate.Command...).Wait(harness.Context(t)))
	receiver := services["receiver"].container(t).start(services["receiver"].Command...)
	require.True(t, services["receiver"].Healthcheck.Disable, "the image's check is for the relay")
	c := services["relay"].container(t)
	relay := c.start(services["relay"].Command...)
	shop := startShop(t, services["shop"])

	var events [][]string
	shop.await("two orders", func() bool {
		events = regexp.MustCompile(`committed order-\d+ as event (\S+)\n`).FindAllStringSubmatch(shop.log(), -1)
		return len(events) >= 2
	})
	for _, event := range events {
		verified := regexp.MustCompile(`verified +200 .* order.placed +` + event[1])
		receiver.await("the order's webhook", func() bool { return verified.MatchString(receiver.log()) })
	}
	require.True(t, c.healthy())
	for _, port := range services["relay"].Ports {
		require.Equal(t, "127.0.0.1", port.HostIP)
		status, body := get(port.Target, "/")
		require.NotZero(t, status, body)
	}
	require.NotRegexp(t, `(?i)\t(warn|error)\t`, relay.log())
	relay.stop()
	receiver.stop()
}

// startPostgres does with a local server what the Postgres image does with its command and variables.
func startPostgres(t *testing.T, s service) {
	settings := map[string]string{"wal_level": "replica"}
	require.Equal(t, "postgres", s.Command[0])
	for flag := range slices.Chunk(s.Command[1:], 2) {
		require.Equal(t, "-c", flag[0])
		name, value, _ := strings.Cut(flag[1], "=")
		settings[name] = value
	}
	w := (&harness.World{T: t, Receiver: &harness.Receiver{}}).On(harness.NewServer(t, settings), "postgres")
	w.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN SUPERUSER PASSWORD '%s'", s.Environment["POSTGRES_USER"], s.Environment["POSTGRES_PASSWORD"]))
	w.Exec("CREATE DATABASE " + s.Environment["POSTGRES_DB"])
	serveOn5432(t, w.Server)
	must(t, s.Healthcheck.Test[1:]...)
}

// startShop runs this machine's psql, on a copy of the volume that its user can read.
func startShop(t *testing.T, s service) *process {
	args := slices.Clone(s.Command)
	for _, volume := range s.Volumes {
		write(t, scratch+volume.Target, read(t, volume.Source), 0o644)
		for i := range args {
			args[i] = strings.Replace(args[i], "="+volume.Target, "="+scratch+volume.Target, 1)
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(environ(s.Environment), "PATH=/usr/bin"), "/", runAs(t, s.User)
	return start(t, cmd)
}
