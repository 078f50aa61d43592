package config

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// retryPolls is how many polls pass before refused files are tried again. Each try may be a failed login.
const retryPolls = 3

// Live is the configuration of a running relay, whose secret files may change.
type Live struct {
	current atomic.Pointer[Config]
	writing sync.Mutex
}

// NewLive starts from what Load returned.
func NewLive(c *Config) *Live {
	l := &Live{}
	l.current.Store(c)
	return l
}

// Current returns the latest good configuration, which never changes.
func (l *Live) Current() *Config { return l.current.Load() }

// FileGroup is files that are taken up together or not at all. Groups may be polled
// at the same time, so that a bad file or a slow check holds back no unrelated secret.
type FileGroup struct {
	live                *Live
	good, seen, refused secretFiles
	pollsToSkip         int
}

// FileGroups divides the secret files. Call it once.
func (l *Live) FileGroups() []*FileGroup {
	groups := map[string]*FileGroup{}
	for name, file := range l.Current().files {
		key := groupOf(name)
		if groups[key] == nil {
			groups[key] = &FileGroup{live: l, good: secretFiles{}}
		}
		groups[key].good[name] = file
	}
	return slices.Collect(maps.Values(groups))
}

func groupOf(name string) string {
	switch {
	case strings.HasPrefix(name, endpointPrefix): // or one receiver's credentials could go to another's URL
		return "endpoint"
	case strings.HasPrefix(name, prefix+"CLIENT_"):
		return "client certificate"
	case strings.HasSuffix(name, "_URL"+fileSuffix):
		return "database"
	}
	return name
}

// Poll reads the group's files. If they have changed, and both Load and vet
// accept them, they become current. It returns the variables concerned when there
// is news: they were taken up, or put back as they were, or refused with an error.
func (g *FileGroup) Poll(vet func(old, next *Config) error) (changed []string, err error) {
	old := g.live.Current()
	files := g.good.reread(old.paths)
	// Two polls must agree: half of a secret may be a well-formed one.
	if !maps.Equal(files, g.seen) {
		g.seen, g.pollsToSkip = files, 0
		return nil, nil
	}
	if maps.Equal(files, g.good) {
		changed, g.refused = g.refused.differences(files), nil
		return changed, nil
	}
	if g.pollsToSkip > 0 {
		g.pollsToSkip--
		return nil, nil
	}

	changed = files.differences(g.good)
	next, err := old.with(files)
	if err == nil {
		err = vet(old, next)
	}
	if err == nil {
		err = g.live.take(files)
	}
	if err == nil {
		g.good, g.refused = files, nil
		return changed, nil
	}
	if g.pollsToSkip = retryPolls - 1; maps.Equal(files, g.refused) {
		return nil, nil
	}
	g.refused = files
	return changed, err
}

// take loads again, since another group may have changed while this one was vetted.
func (l *Live) take(files secretFiles) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	next, err := l.Current().with(files)
	if err == nil {
		l.current.Store(next)
	}
	return err
}

func (c *Config) with(files secretFiles) (*Config, error) {
	all := maps.Clone(c.files)
	maps.Copy(all, files)
	return loadWith(c.environ, all)
}

// SameKeys reports whether a later configuration has this one's encryption keys.
func (c *Config) SameKeys(other *Config) bool {
	const twin = prefix + "ENCRYPTION_KEY" + fileSuffix
	return c.files[twin] == other.files[twin]
}
