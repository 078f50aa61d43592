package pgtemp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// downloader is a variable so that tests can keep it off the network.
var downloader embeddedpostgres.BinaryProvider = embeddedpostgres.DownloadProvider{}

// binaries is a directory of Postgres programs.
type binaries struct {
	dir     string
	release func() error // ends the lease on a download; nil if there is none
}

func (b binaries) close() error {
	if b.release == nil {
		return nil
	}
	return b.release()
}

// findBinaries prefers an installed Postgres to a download. The result needs
// closing even beside an error.
func findBinaries(ctx context.Context, o owner, scratch string) (binaries, error) {
	if dir, ok := installed(ctx); ok {
		return binaries{dir: dir}, nil
	}
	if err := ctx.Err(); err != nil {
		return binaries{}, err
	}
	download, err := downloader.Acquire(ctx, embeddedpostgres.BinaryRequest{
		Version: embeddedpostgres.V18, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH,
	})
	if err != nil {
		return binaries{}, fmt.Errorf("no Postgres server is installed, and downloading one failed: %w\n"+
			"Install it (apt install postgresql, or brew install postgresql@18) "+
			"and put the directory that holds its pg_config first on PATH", err)
	}
	if o.isSelf() {
		return binaries{filepath.Join(download.Dir, "bin"), download.Release}, nil
	}
	// The download is in root's private cache, so the owner needs a copy.
	copied := filepath.Join(scratch, "postgres")
	b := binaries{filepath.Join(copied, "bin"), download.Release}
	if err := os.CopyFS(copied, os.DirFS(download.Dir)); err != nil {
		return b, fmt.Errorf("copy the downloaded Postgres: %w", err)
	}
	return b, o.take(copied)
}

func installed(ctx context.Context) (dir string, ok bool) {
	out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output()
	if err != nil {
		return "", false
	}
	// A client-only install has pg_config too.
	dir = strings.TrimSpace(string(out))
	_, err = os.Stat(filepath.Join(dir, "initdb"))
	return dir, err == nil
}
