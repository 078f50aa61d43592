package config

import "sync/atomic"

// Live is the configuration of a running relay, whose secret files may change.
type Live struct {
	current atomic.Pointer[Config]
}

// NewLive starts from what Load returned.
func NewLive(c *Config) *Live {
	l := &Live{}
	l.current.Store(c)
	return l
}

// Current returns the latest good configuration, which never changes.
func (l *Live) Current() *Config { return l.current.Load() }
