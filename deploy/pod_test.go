//go:build deploy && linux

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// pod is a workload's template as the API server stored it, with its defaults.
type pod struct {
	namespace
	Metadata struct{ Labels map[string]string }
	Spec     struct {
		InitContainers, Containers    []containerSpec
		TerminationGracePeriodSeconds int
		SecurityContext               map[string]any
		Volumes                       []struct {
			Name   string
			Secret struct {
				SecretName  string
				Optional    bool
				DefaultMode os.FileMode
			}
		}
	}
}

type containerSpec struct {
	Name, Image, RestartPolicy string
	Args                       []string
	Env                        []struct{ Name, Value string }
	EnvFrom                    []struct {
		ConfigMapRef struct {
			Name     string
			Optional bool
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	SecurityContext                             struct{ RunAsUser, RunAsGroup int }
	LivenessProbe, ReadinessProbe, StartupProbe *probe
}

type probe struct {
	HTTPGet struct {
		Path string
		Port int
	}
}

func (p *probe) passes() bool { return answers(p.HTTPGet.Port, p.HTTPGet.Path)() }

func (n namespace) pod(workload string) *pod {
	p := decode[pod](n.t, n.kubectl("get", workload, "--output=jsonpath={.spec.template}"))
	p.namespace = n
	return &p
}

func (p *pod) relay() containerSpec {
	all := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
	i := slices.IndexFunc(all, func(c containerSpec) bool { return c.Name == "outbox-relay" })
	require.NotEqual(p.t, -1, i, "the pod has no relay")
	return all[i]
}

func (p *pod) port(name string) int {
	for _, port := range p.relay().Ports {
		if port.Name == name {
			return port.ContainerPort
		}
	}
	p.t.Fatalf("the relay has no port named %q", name)
	return 0
}

// injected is what Kubernetes sets in each container for Services named outbox and outbox-relay.
var injected = strings.Fields(`OUTBOX_PORT=tcp://10.0.0.9:80 OUTBOX_SERVICE_HOST=10.0.0.9 OUTBOX_SERVICE_PORT=80
	OUTBOX_RELAY_PORT=tcp://10.0.0.8:9754 OUTBOX_RELAY_SERVICE_PORT_HTTP=9754 OUTBOX_RELAY_PORT_9754_TCP_ADDR=10.0.0.8`)

// start does the kubelet's part: it gives the relay its user, variables, files and arguments.
func (p *pod) start() (*container, *process) {
	spec, env := p.relay(), slices.Clone(injected)
	for _, from := range spec.EnvFrom {
		env = append(env, environ(data[string](p.namespace, "configmap/"+from.ConfigMapRef.Name, from.ConfigMapRef.Optional))...)
	}
	for _, v := range spec.Env {
		require.NotContains(p.t, strings.ReplaceAll(v.Value, "$$", ""), "$(", "Kubernetes would expand it")
		env = append(env, v.Name+"="+strings.ReplaceAll(v.Value, "$$", "$"))
	}
	c := newContainer(p.t, env...)
	c.user = fmt.Sprintf("%d:%d", spec.SecurityContext.RunAsUser, spec.SecurityContext.RunAsGroup)
	p.mountSecrets(c)
	return c, c.start(spec.Args...)
}

// mountSecrets writes files that root owns, as the kubelet does without an fsGroup.
func (p *pod) mountSecrets(c *container) {
	for _, mount := range p.relay().VolumeMounts {
		for _, volume := range p.Spec.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			for key, value := range data[[]byte](p.namespace, "secret/"+volume.Secret.SecretName, volume.Secret.Optional) {
				path := filepath.Join(c.files, mount.MountPath, key)
				write(p.t, path+".new", string(value), volume.Secret.DefaultMode)
				require.NoError(p.t, os.Rename(path+".new", path))
			}
		}
	}
}

// data is the content of a ConfigMap or a Secret.
func data[T any](n namespace, object string, optional bool) map[string]T {
	text := n.kubectl("get", object, "--ignore-not-found", "--output=json")
	if text == "" {
		require.True(n.t, optional, "the pod would not start without %s", object)
		return nil
	}
	return decode[struct{ Data map[string]T }](n.t, text).Data
}

// complaints finds a log line that no variable, injected or given, should draw.
const complaints = `"level":"(warn|error)"`
