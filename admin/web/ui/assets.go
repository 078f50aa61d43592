package ui

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
)

type asset struct {
	kind, version string
	body          []byte
}

func loadAssets(sources ...fs.FS) map[string]asset {
	// Package mime would read the host's tables, which differ and take memory.
	kinds := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	assets := map[string]asset{}
	for _, source := range sources {
		names, _ := fs.Glob(source, "assets/*")
		for _, name := range names {
			body, _ := fs.ReadFile(source, name) // it is embedded
			sum := sha256.Sum256(body)
			assets[path.Base(name)] = asset{kinds[path.Ext(name)], hex.EncodeToString(sum[:6]), body}
		}
	}
	return assets
}

func (s *Site) assetLink(name string) string {
	return s.Link("assets", name) + "?v=" + s.assets[name].version
}

// ServeAsset answers GET {base}/assets/{name}. It needs no session.
func (s *Site) ServeAsset(w http.ResponseWriter, r *http.Request) {
	a, found := s.assets[path.Base(r.URL.Path)]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", a.kind)
	// During an upgrade, a replica may be asked for another version than it has.
	if w.Header().Set("Cache-Control", "no-store"); r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	_, _ = w.Write(a.body)
}
