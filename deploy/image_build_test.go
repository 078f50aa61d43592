//go:build deploy && linux

package deploy

import (
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	release  = "v0.0.0-test"
	caBundle = "/etc/ssl/certs/ca-certificates.crt"
)

// image is the Dockerfile's result, unpacked.
type image struct {
	root   string
	Config struct {
		User                 string
		Env, Entrypoint, Cmd []string
		Healthcheck          struct{ Test []string }
	}
	Architecture string
}

var images = map[string]*image{}

func buildah(t *testing.T, args ...string) string {
	t.Helper()
	storage := filepath.Join(scratch, "storage")
	return must(t, slices.Concat([]string{"buildah", "--storage-driver=vfs", "--root=" + storage, "--runroot=" + storage + "-run"}, args)...)
}

func nativeImage(t *testing.T) *image { return buildImage(t, runtime.GOARCH) }

func buildImage(t *testing.T, arch string) *image {
	if images[arch] != nil {
		return images[arch]
	}
	if len(images) == 0 {
		buildBase(t)
	}
	args := []string{"build", "--isolation=chroot", "--pull-never", "--format=docker", "--platform=linux/" + arch, "--build-arg=VERSION=" + release, "--tag=" + arch}
	args = append(args, "--build-arg=BUILDPLATFORM=linux/"+runtime.GOARCH) // Debian 12's buildah does not set it
	for name, path := range map[string]string{"GOROOT": "/usr/local/go:ro", "GOMODCACHE": "/go/pkg/mod", "GOCACHE": "/cache"} {
		args = append(args, "--volume="+must(t, "go", "env", name)+":"+path)
	}
	buildah(t, append(args, ".")...)
	built := decode[struct{ Docker *image }](t, buildah(t, "inspect", "--type=image", arch)).Docker
	built.root = buildah(t, "mount", buildah(t, "from", "--pull-never", "--platform=linux/"+arch, arch))
	images[arch] = built
	return built
}

// buildBase stands in for the Go image, with a shell and this machine's Go and
// authorities. It also trusts the certificate of serveTLS.
func buildBase(t *testing.T) {
	from := regexp.MustCompile(`(?m)^FROM .*?(\S+/golang:(\S+)) AS`).FindStringSubmatch(read(t, "Dockerfile"))
	require.NotNil(t, from)
	require.Contains(t, read(t, "go.mod"), "\ngo "+from[2]+".", "the Dockerfile's Go is not that of go.mod")

	server := httptest.NewTLSServer(nil)
	server.Close()
	dir := t.TempDir()
	write(t, dir+caBundle, read(t, caBundle)+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), 0o644)
	write(t, dir+"/bin/sh", read(t, "/bin/busybox"), 0o755)
	write(t, dir+"/tmp/.keep", "", 0o644)

	base := buildah(t, "from", "scratch")
	buildah(t, "copy", base, dir, "/")
	buildah(t, slices.Concat([]string{"config"},
		strings.Fields("--env=PATH=/usr/local/go/bin:/bin --env=GOPATH=/go --env=GOCACHE=/cache --env=GOPROXY=off --env=GOTOOLCHAIN=local"), []string{base})...)
	buildah(t, "commit", "--rm", base, from[1])
}
