package send

import (
	"container/list"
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
	byKey  map[poolKey][]*conn // the oldest first
	all    list.List           // likewise
	expiry *time.Timer         // nil while there is none
}

// take returns the key's most recently used connection, or nil.
func (p *pool) take(key poolKey) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.byKey[key]
	if len(idle) == 0 {
		return nil
	}
	c := idle[len(idle)-1]
	idle[len(idle)-1] = nil
	p.remove(c, idle[:len(idle)-1])
	return c
}

func (p *pool) put(c *conn, now time.Time) {
	p.mu.Lock()
	c.idleSince, c.idleAt = now, p.all.PushBack(c)
	p.byKey[c.key] = append(p.byKey[c.key], c)
	if p.expiry == nil {
		p.expiry = time.AfterFunc(idleTimeout, p.expire)
	}
	crowded := p.all.Len() > p.most
	p.mu.Unlock()
	if crowded {
		p.trim(p.most, time.Time{})
	}
}

func (p *pool) remove(c *conn, rest []*conn) {
	p.all.Remove(c.idleAt)
	if p.byKey[c.key] = rest; len(rest) == 0 {
		delete(p.byKey, c.key)
	}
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
		idle := p.byKey[c.key]
		idle[0] = nil
		p.remove(c, idle[1:])
		closing = append(closing, c)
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
	if p.expiry = nil; p.all.Len() > 0 {
		p.expiry = time.AfterFunc(time.Until(p.all.Front().Value.(*conn).idleSince.Add(idleTimeout)), p.expire)
	}
}
