//go:build deploy && linux

package deploy

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestKubernetes shares one API server. It has no nodes, so each test runs the pod's relay itself.
func TestKubernetes(t *testing.T) {
	startAPIServer(t)
	t.Run("the check refuses a bad manifest", testCheckCanFail)
	t.Run("sidecar", testSidecar)
	t.Run("sidecar without its settings", testSidecarWithoutSettings)
	t.Run("sidecar leaves the application alone", testSidecarLeavesApplicationAlone)
	t.Run("chart", testChart)
	t.Run("chart with everything on", testChartWithEverything)
	t.Run("chart for sidecars", testChartForSidecars)
	t.Run("chart as the docs install it", testChartFromDocs)
	t.Run("chart refuses wrong values", testChartRefusals)
}

func startAPIServer(t *testing.T) {
	dir, token := t.TempDir(), rand.Text()
	start(t, exec.Command("etcd", "--data-dir="+dir+"/etcd", "--unsafe-no-fsync"))
	write(t, dir+"/tokens", token+",admin,admin,system:masters\n", 0o600)
	must(t, "openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", dir+"/key")
	server := start(t, exec.Command("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--token-auth-file="+dir+"/tokens", "--service-account-issuer=test", "--service-account-key-file="+dir+"/key", "--service-account-signing-key-file="+dir+"/key",
		// No controller runs to make the default service account.
		"--disable-admission-plugins=ServiceAccount"))
	write(t, scratch+"/kubeconfig", fmt.Sprintf(`
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: %s/apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test`, dir, token), 0o600)
	server.await("the API server is ready", func() bool {
		_, err := try("", "kubectl", "get", "--raw=/readyz")
		return err == nil
	})

	// These take any fields: they are not the Prometheus Operator's own definitions.
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		name := strings.ToLower(kind) + "s"
		_, err := try(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]s, kind: %[2]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
			name, kind), "kubectl", "create", "-f-")
		require.NoError(t, err)
		server.await("the definition is served", func() bool {
			_, err := try("", "kubectl", "get", name)
			return err == nil
		})
	}
}

// namespace enforces the restricted Pod Security level.
type namespace struct {
	t    *testing.T
	name string
}

func newNamespace(t *testing.T) namespace {
	n := namespace{t, strings.ToLower(rand.Text())}
	must(t, "kubectl", "create", "namespace", n.name)
	must(t, "kubectl", "label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	return n
}

func (n namespace) kubectl(args ...string) string {
	n.t.Helper()
	return must(n.t, slices.Concat([]string{"kubectl", "--namespace=" + n.name, "--warnings-as-errors"}, args)...)
}

// apply fails on a warning, which is all that Pod Security gives for a Deployment.
func (n namespace) apply(manifests string) error {
	_, err := try(manifests, "kubectl", "--namespace="+n.name, "--warnings-as-errors", "apply", "--validate=strict", "-f-")
	return err
}

func (n namespace) createSecret(keys ...string) {
	args := []string{"create", "secret", "generic", "outbox-relay"}
	for _, key := range keys {
		args = append(args, "--from-literal="+key)
	}
	n.kubectl(args...)
}

func testCheckCanFail(t *testing.T) {
	good := must(t, "kustomize", "build", example)
	for _, c := range []struct{ old, bad, complaint string }{
		{"runAsUser: 65532", "runAsUser: 0", `would violate PodSecurity "restricted:latest"`},
		{"readOnlyRootFilesystem", "readonlyRootFilesystem", "unknown field"},
		{"restartPolicy: Always", "", "livenessProbe: Forbidden"},
	} {
		require.ErrorContains(t, newNamespace(t).apply(strings.Replace(good, c.old, c.bad, 1)), c.complaint)
	}
}
