package send

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"
)

// idleTimeout is just under the minute after which many load balancers hang up.
const idleTimeout = 55 * time.Second

// poolKey is all that decides which requests may share a connection.
type poolKey struct {
	scheme, host string
	tls          string // names the endpoint's own certificates
	trust        *trust // the relay's
	guarded      bool   // it has been through the address guard
	anonymous    bool   // it is for a customer's URL: without the relay's client certificate, and perhaps more strictly guarded
}

// pool keeps a bounded number of idle connections.
type pool struct {
	most int

	mu     sync.Mutex
	byKey  map[poolKey]*[]*conn // the oldest first; a busy key often has none, so only expire removes it
	all    list.List            // likewise
	expiry *time.Timer          // nil while there is none
}

// take returns the key's most recently used connection, or nil.
func (p *pool) take(key poolKey) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.byKey[key]
	if idle == nil || len(*idle) == 0 {
		return nil
	}
	return p.remove(idle, len(*idle)-1)
}

func (p *pool) put(c *conn, now time.Time) {
	p.mu.Lock()
	c.idleSince, c.idleAt = now, p.all.PushBack(c)
	idle := p.byKey[c.key]
	if idle == nil {
		idle = new([]*conn)
		p.byKey[c.key] = idle
	}
	*idle = append(*idle, c)
	if p.expiry == nil {
		p.expiry = time.AfterFunc(idleTimeout, p.expire)
	}
	crowded := p.all.Len() > p.most
	p.mu.Unlock()
	if crowded {
		p.trim(p.most, time.Time{})
	}
}

func (p *pool) remove(idle *[]*conn, i int) *conn {
	c := (*idle)[i]
	p.all.Remove(c.idleAt)
	*idle = slices.Delete(*idle, i, i+1)
	return c
}

// trim closes the oldest connections, until at most keep are left and none has been idle since before the given time.
func (p *pool) trim(keep int, before time.Time) {
	var closing []*conn
	p.mu.Lock()
	for p.all.Len() > 0 {
		c := p.all.Front().Value.(*conn)
		if p.all.Len() <= keep && !c.idleSince.Before(before) {
			break
		}
		closing = append(closing, p.remove(p.byKey[c.key], 0))
	}
	p.mu.Unlock()
	for _, c := range closing {
		c.unwatch()
		_ = c.Close()
	}
}

func (p *pool) expire() {
	p.trim(p.most, time.Now().Add(-idleTimeout))
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.byKey, func(_ poolKey, idle *[]*conn) bool { return len(*idle) == 0 })
	if p.expiry = nil; p.all.Len() > 0 {
		p.expiry = time.AfterFunc(time.Until(p.all.Front().Value.(*conn).idleSince.Add(idleTimeout)), p.expire)
	}
}
