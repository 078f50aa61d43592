//go:build deploy && linux

package deploy

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const (
	chart     = "deploy/helm/outbox-relay"
	someImage = "image: {repository: registry.example.com/outbox-relay, tag: v0.1.0}\n"
)

func (n namespace) helm(verb, values string, flags ...string) (string, error) {
	return try(values, slices.Concat([]string{"helm", verb, "outbox-relay", chart, "--namespace=" + n.name, "--values=-"}, flags)...)
}

// install goes through kubectl too, because Helm passes over the server's warnings.
func (n namespace) install(values string) {
	manifests, err := n.helm("template", values)
	require.NoError(n.t, err)
	require.NoError(n.t, n.apply(manifests))
	_, err = n.helm("install", values, "--take-ownership")
	require.NoError(n.t, err)
}

func (n namespace) field(object, path string) string {
	return n.kubectl("get", object+"/outbox-relay", "--output=jsonpath={"+path+"}")
}

// requireSelects checks that the object's selector matches the pod.
func (p *pod) requireSelects(object, path string) {
	selector := decode[map[string]string](p.t, p.field(object, path))
	require.NotEmpty(p.t, selector)
	require.Subset(p.t, p.Metadata.Labels, selector)
}

// scrape asks what the PodMonitor asks.
func (p *pod) scrape() string {
	p.requireSelects("podmonitor", ".spec.selector.matchLabels")
	status, body := get(p.port(p.field("podmonitor", ".spec.podMetricsEndpoints[0].port")), p.field("podmonitor", ".spec.podMetricsEndpoints[0].path"))
	require.Equal(p.t, http.StatusOK, status)
	return body
}

func testChart(t *testing.T) {
	w, n := newWorld(t), newNamespace(t)
	n.createSecret(secretKeys(w)...)
	n.install(someImage + `env: {OUTBOX_ENDPOINT_URL: "https://example.com/webhooks", OUTBOX_ENDPOINT_HEADERS: "X-Price: $$ $(PATH)", OUTBOX_MAX_IN_FLIGHT: 100, OUTBOX_MIGRATE: true}`)
	require.Empty(t, n.kubectl("get", "services,ingresses,podmonitors", "--output=name"))
	p := n.pod("deployment/outbox-relay")
	p.requireSelects("poddisruptionbudget", ".spec.selector.matchLabels")

	c, relay := p.start()
	relay.await("it is ready", p.relay().ReadinessProbe.passes)
	require.True(t, p.relay().LivenessProbe.passes())
	w.Insert("", "a")
	require.Equal(t, "$$ $(PATH)", w.Receiver.AwaitArrival("a", 1).Header.Get("X-Price"))
	for _, command := range []string{"doctor", "status"} {
		_, err := output(c.command("outbox-relay", command))
		require.NoError(t, err)
	}
	relay.stop()
	require.NotRegexp(t, complaints, relay.log())
}

func testChartWithEverything(t *testing.T) {
	w, n := newWorld(t), newNamespace(t)
	n.createSecret("database-url="+w.Server.URL("shop"), "admin-token="+harness.AdminToken, "encryption-key="+strings.Repeat("q", 43)+"=")
	n.install(someImage + `
secret: {keys: [database-url, encryption-key]}
shutdownSeconds: 45
admin: {enabled: true}
portal: {host: webhooks.example.com, ingressClassName: public, tlsSecretName: portal, annotations: {a: b}}
monitoring: {enabled: true, dashboard: true, labels: {release: prometheus}}
podLabels: {team: billing}
podAnnotations: {a: b}
nodeSelector: {a: b}
tolerations: [{operator: Exists}]
imagePullSecrets: [{name: registry}]
extraEnv: [{name: OUTBOX_ENVIRONMENT, value: production}]
extraVolumes: [{name: extra, secret: {secretName: outbox-relay}}]
extraVolumeMounts: [{name: extra, mountPath: /extra}]`)
	p := n.pod("deployment/outbox-relay")
	require.Equal(t, 55, p.Spec.TerminationGracePeriodSeconds)

	_, relay := p.start()
	relay.await("it is refused", func() bool { return strings.Contains(relay.log(), "does not exist") })
	require.False(t, p.relay().ReadinessProbe.passes(), "a rollout would replace the relays that work")
	w.Exec("CREATE DATABASE shop")
	// The first endpoint is added through the Service, which routes only to a ready pod.
	relay.await("it is ready with no endpoint", p.relay().ReadinessProbe.passes)
	p.requireSelects("service", ".spec.selector")
	admin := p.port(n.field("service", ".spec.ports[0].targetPort"))
	api := &harness.Admin{URL: fmt.Sprintf("http://%s:%d", podIP, admin)}
	link := harness.Decode[struct{ URL string }](t, http.StatusCreated, api.Call(t, harness.AdminToken, "POST", "/api/v1/portal-links", `{"tenant": "acme"}`))
	require.Regexp(t, "^https://"+n.field("ingress", ".spec.rules[0].host")+"/portal/", link.URL)
	require.Equal(t, "/portal/", n.field("ingress", ".spec.rules[*].http.paths[*].path"))
	require.Equal(t, n.field("service", ".spec.ports[0].name"), n.field("ingress", "..backend.service.port.name"))

	require.Contains(t, p.scrape(), "\noutbox_")
	require.YAMLEq(t, read(t, "deploy/prometheus/alerts.yml"), n.field("prometheusrule", ".spec"))
	require.JSONEq(t, read(t, "deploy/grafana/dashboard.json"), data[string](n, "configmap/outbox-relay", false)["outbox-relay.json"])
	relay.stop()
}

func testChartForSidecars(t *testing.T) {
	w, n := newWorld(t), newNamespace(t)
	n.createSecret(secretKeys(w)...)
	n.kubectl("apply", "--kustomize", example)
	n.install("monitoring: {sidecars: true, rules: false}")
	require.Equal(t, "deployment.apps/shop", n.kubectl("get", "deployments,prometheusrules", "--output=name"))
	p := n.pod("deployment/shop")
	_, relay := p.start()
	relay.await("it is ready", answers(p.port("outbox-metrics"), "/readyz"))
	require.Contains(t, p.scrape(), "\noutbox_")
}

func testChartFromDocs(t *testing.T) {
	commands := regexp.MustCompile(`(?m)^helm install (.*\\\n)*.*`).FindAllString(read(t, "docs/deploy.md"), -1)
	require.Len(t, commands, 2)
	dir := t.TempDir()
	must(t, "helm", "package", chart, "--destination="+dir)
	for i, command := range commands {
		n := newNamespace(t)
		if i == 1 { // the linked files must be in a package too
			command = strings.Replace(command, chart, dir+"/*.tgz", 1)
		}
		must(t, "env", "HELM_NAMESPACE="+n.name, "image=registry.example.com/outbox-relay", "sh", "-c", command)
		require.NotEmpty(t, n.field("prometheusrule", ".spec.groups"))
		require.Equal(t, "kube-prometheus-stack", n.field("podmonitor", ".metadata.labels.release"))
	}
}

func testChartRefusals(t *testing.T) {
	n := newNamespace(t)
	for values, complaint := range map[string]string{
		"{}":                          "no image is published",
		someImage + "replicaCount: 3": "replicaCount",
		someImage + "portal: {host: example.com}":             "set admin.enabled",
		someImage + "env: {OUTBOX_DATABASE_URL: postgres://}": "remove it from env",
		someImage + "env: {OUTBOX_SHUTDOWN_TIMEOUT: 5m}":      "see shutdownSeconds",
	} {
		_, err := n.helm("template", values)
		require.ErrorContains(t, err, complaint)
	}
}
