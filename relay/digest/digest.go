// Package digest keeps a log readable when the same thing happens to thousands of deliveries or endpoints.
package digest

import (
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const (
	// Lasting trouble is summed up once a period, and the start of any after soon.
	period = time.Minute
	soon   = 10 * time.Second

	mostLines = 5  // of one message in a period, beside its summary
	mostNames = 10 // in a summary
)

// Core writes a message the first time that it concerns an endpoint, and counts
// the repeats. At the end of each period it writes the last of those, with the
// count and the endpoints concerned, so nothing is dropped in silence.
// Sync ends every period. Fields that With adds would bypass it.
type Core struct {
	zapcore.Core

	mu     sync.Mutex
	topics map[string]*topic // by message
}

// subject is what makes a line news. An error is no part of it, as its text may vary from try to try.
type subject struct{ endpoint, reason string }

// topic is one message's current period.
type topic struct {
	hurried      bool             // a summary has been brought forward
	lasting      bool             // the previous period ended with a summary
	before, seen map[subject]bool // in the previous period, and in this one
	lines        int

	summary
}

// summary is the lines that have been held back.
type summary struct {
	held      int
	endpoints map[string]bool
	names     []string
	entry     zapcore.Entry
	fields    []zapcore.Field
}

// Wrap returns a logger that digests what it writes to log.
func Wrap(log *zap.Logger) *zap.Logger {
	return zap.New(&Core{Core: log.Core(), topics: map[string]*topic{}})
}

// Check implements zapcore.Core.
func (c *Core) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

// Write implements zapcore.Core.
func (c *Core) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.topics[entry.Message]
	if t == nil {
		t = c.begin(entry.Message, &topic{})
	}
	s := subjectOf(fields)
	news := !t.seen[s] && !t.before[s]
	if t.seen[s] = true; news && t.lines < mostLines {
		t.lines++
		return c.Core.Write(entry, fields)
	}
	if !t.hurried && (news || !t.lasting) {
		t.hurried = true
		c.after(soon, entry.Message, t, func() { c.sumUp(t) })
	}
	if t.held++; t.endpoints == nil {
		t.endpoints = map[string]bool{}
	}
	t.entry, t.fields = entry, append(t.fields[:0], fields...)
	if s.endpoint != "" && !t.endpoints[s.endpoint] {
		if t.endpoints[s.endpoint] = true; len(t.names) < mostNames {
			t.names = append(t.names, s.endpoint)
		}
	}
	return nil
}

func subjectOf(fields []zapcore.Field) (s subject) {
	for _, f := range fields {
		switch f.Key {
		case "endpoint":
			s.endpoint = f.String
		case "reason":
			s.reason = f.String
		}
	}
	return s
}

func (c *Core) begin(message string, previous *topic) *topic {
	t := &topic{before: previous.seen, seen: map[subject]bool{}, lasting: previous.held > 0}
	c.topics[message] = t
	c.after(period, message, t, func() {
		if delete(c.topics, message); len(t.seen) > 0 {
			c.begin(message, t)
		}
		c.sumUp(t)
	})
	return t
}

// after calls fn under the lock, unless the topic's period has ended by then.
func (c *Core) after(d time.Duration, message string, t *topic, fn func()) {
	time.AfterFunc(d, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.topics[message] == t {
			fn()
		}
	})
}

func (c *Core) sumUp(t *topic) {
	s := t.summary
	if t.summary = (summary{}); s.held == 0 {
		return
	}
	s.fields = append(s.fields, zap.Int("times", s.held), zap.Time("last", s.entry.Time))
	if len(s.endpoints) > 1 {
		s.fields = append(s.fields, zap.Int("endpoints", len(s.endpoints)), zap.Strings("among", s.names))
	}
	s.entry.Time = time.Now()
	_ = c.Core.Write(s.entry, s.fields) // there is nowhere else to say so
}

// Sync writes the summaries that are owed, in the order of their last lines.
func (c *Core) Sync() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range slices.SortedFunc(maps.Values(c.topics), func(a, b *topic) int { return a.entry.Time.Compare(b.entry.Time) }) {
		c.sumUp(t)
	}
	clear(c.topics)
	return nil
}
