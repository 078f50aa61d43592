//go:build deploy && linux

package deploy

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

const example = "deploy/kustomize/example"

func secretKeys(w *harness.World) []string {
	return []string{"database-url=" + w.Server.URL(w.Database), "endpoint-secret=" + harness.Secret}
}

func testSidecar(t *testing.T) {
	w, n := newWorld(t), newNamespace(t)
	n.createSecret(secretKeys(w)...)
	n.kubectl("apply", "--kustomize", example)
	p := n.pod("deployment/shop")
	spec := p.relay()
	require.Equal(t, "Always", spec.RestartPolicy)
	require.Equal(t, "registry.example.com/outbox-relay:v0.1.0", spec.Image)
	require.Nil(t, spec.ReadinessProbe)
	require.Nil(t, spec.StartupProbe)

	_, relay := p.start()
	relay.await("it is ready", answers(p.port("outbox-metrics"), "/readyz"))
	release := w.Receiver.Hold("a")
	w.Insert("", "a")
	w.Receiver.AwaitArrival("a", 1)
	relay.Signal(syscall.SIGTERM)
	relay.await("it stops", func() bool { return strings.Contains(relay.log(), "stopping") })
	release()
	require.NoError(t, relay.Wait(harness.Context(t)))
	require.NotRegexp(t, complaints, relay.log())
	require.Equal(t, 200, harness.Value[int](w, `SELECT status_code FROM outbox.attempts`), "the request in flight was drained")

	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Fast))
	_, relay = p.start()
	relay.await("it finds Postgres away", func() bool { return strings.Contains(relay.log(), "waiting") })
	relay.await("it is live", spec.LivenessProbe.passes)
}

func testSidecarWithoutSettings(t *testing.T) {
	w, n := newWorld(t), newNamespace(t)
	n.kubectl("apply", "--kustomize", example)
	p := n.pod("deployment/shop")
	port := p.port("outbox-metrics")
	requireWaits := func(relay *process, reason string) {
		relay.await("it names "+reason, func() bool {
			status, body := get(port, "/readyz")
			return status == http.StatusServiceUnavailable && strings.Contains(body, reason)
		})
		require.True(t, p.relay().LivenessProbe.passes())
		require.False(t, answers(port, "/metrics")(), "monitoring should miss it")
		require.Contains(t, relay.log(), reason)
	}

	c, relay := p.start()
	requireWaits(relay, "OUTBOX_DATABASE_URL_FILE: can't read the file")
	n.createSecret(secretKeys(w)...)
	p.mountSecrets(c)
	relay.await("it is ready", answers(port, "/readyz"))
	w.Insert("", "a")
	w.Receiver.Await("a")
	relay.stop()

	configMap := "configmap/" + p.relay().EnvFrom[0].ConfigMapRef.Name
	// The probes have the port by the time the admin listener asks for it.
	n.kubectl("patch", configMap, `--patch={"data": {"OUTBOX_ADMIN_ADDR": ":9753", "OUTBOX_ADMIN_TOKEN": "`+harness.AdminToken+`"}}`)
	_, relay = p.start()
	requireWaits(relay, "OUTBOX_ADMIN_ADDR")
	relay.stop()

	n.kubectl("delete", configMap)
	_, relay = p.start()
	requireWaits(relay, "OUTBOX_DATABASE_URL: is not set")
	relay.stop()
}

func testSidecarLeavesApplicationAlone(t *testing.T) {
	const locked = `securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`
	const workload = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME, labels: {LABELS}}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      terminationGracePeriodSeconds: 300
      securityContext: {runAsNonRoot: true, fsGroup: 7, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: secrets, emptyDir: {}}]
      initContainers:
        - {name: proxy, image: proxy, restartPolicy: Always, ` + locked + `}
        - {name: migrate, image: app, ` + locked + `}
      containers:
        - {name: app, image: app, ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 81}], ` + locked + `}
`
	dir, n := t.TempDir(), newNamespace(t)
	must(t, "cp", "-R", "deploy/kustomize/sidecar", dir)
	write(t, dir+"/with.yaml", strings.NewReplacer("NAME", "with", "LABELS", `outbox-relay/sidecar: "true"`).Replace(workload), 0o644)
	write(t, dir+"/without.yaml", strings.NewReplacer("NAME", "without", "LABELS", "").Replace(workload), 0o644)
	write(t, dir+"/kustomization.yaml", "resources: [with.yaml, without.yaml]\ncomponents: [sidecar]", 0o644)
	require.NoError(t, n.apply(must(t, "kustomize", "build", dir)))

	with, without := n.pod("statefulset/with").Spec, n.pod("statefulset/without").Spec
	require.Len(t, with.InitContainers, 3)
	require.Equal(t, "outbox-relay", with.InitContainers[2].Name, "it must stop before the proxy")
	with.InitContainers, with.Volumes = with.InitContainers[:2], with.Volumes[1:]
	require.Equal(t, without, with)
}
