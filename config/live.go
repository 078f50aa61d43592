package config

import (
	"maps"
	"os"
	"slices"
	"sync/atomic"
)

// retryPolls is how many polls pass before refused files are tried again. Each try may be a failed login.
const retryPolls = 3

// secretFile is what a _FILE variable's file held, or why it could not be used.
type secretFile struct{ text, problem string }

// secretFiles are by the name of their variable.
type secretFiles map[string]secretFile

// Live is the configuration of a running relay, whose secret files may change.
type Live struct {
	current atomic.Pointer[Config]

	// These belong to whoever calls Poll.
	seen, refused secretFiles
	pollsToSkip   int
}

// NewLive starts from what Load returned.
func NewLive(c *Config) *Live {
	l := &Live{seen: c.files}
	l.current.Store(c)
	return l
}

// Current returns the latest good configuration, which never changes.
func (l *Live) Current() *Config { return l.current.Load() }

// HasFiles reports whether there is anything to poll.
func (l *Live) HasFiles() bool { return len(l.Current().files) > 0 }

// Poll reads the secret files. If they have changed, and both Load and vet
// accept them, they become current. It returns the variables concerned when there
// is news: they were taken up, or put back as they were, or refused with an error.
// The files are taken together or not at all, since some make sense only in pairs.
func (l *Live) Poll(vet func(old, next *Config) error) (changed []string, err error) {
	old := l.Current()
	files := old.reread()
	// Two polls must agree: half of a secret may be a well-formed one.
	if !maps.Equal(files, l.seen) {
		l.seen, l.pollsToSkip = files, 0
		return nil, nil
	}
	if maps.Equal(files, old.files) {
		changed, l.refused = l.refused.differences(files), nil
		return changed, nil
	}
	if l.pollsToSkip > 0 {
		l.pollsToSkip--
		return nil, nil
	}

	next, err := loadWith(old.environ, files)
	if err == nil {
		err = vet(old, next)
	}
	if err == nil {
		l.current.Store(next)
		l.refused = nil
		return files.differences(old.files), nil
	}
	if l.pollsToSkip = retryPolls - 1; maps.Equal(files, l.refused) {
		return nil, nil
	}
	l.refused = files
	return files.differences(old.files), err
}

// SameKeys reports whether a later configuration has this one's encryption keys.
func (c *Config) SameKeys(other *Config) bool {
	const twin = prefix + "ENCRYPTION_KEY" + fileSuffix
	return c.files[twin] == other.files[twin]
}

func (c *Config) reread() secretFiles {
	files := maps.Clone(c.files)
	for name, path := range c.paths {
		// A pipe, such as <(vault read …), gives its content once, and to open it again could block.
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
			files[name] = readSecretFile(path)
		}
	}
	return files
}

func readSecretFile(path string) secretFile {
	text, err := ReadSecretFile(path)
	if err != nil {
		return secretFile{problem: err.Error()}
	}
	return secretFile{text: text}
}

func (f secretFiles) differences(other secretFiles) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return f[name] == other[name] })
}
