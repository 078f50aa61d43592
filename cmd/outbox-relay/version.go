package main

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

type versionCmd struct{ output }

func (c versionCmd) Run() error {
	info := struct {
		Version string `json:"version"`
		Schema  int    `json:"schema_version"`
		Go      string `json:"go"`
	}{version(), store.LatestVersion(), runtime.Version()}
	return c.print(info, func(w io.Writer) {
		fmt.Fprintf(w, "outbox-relay %s (schema version %d, %s)\n", info.Version, info.Schema, info.Go)
	})
}

// release is set by the linker, in the image and the release archives.
var release string

// version is the release, or else what the go command stamped in from the repository's tag or commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
