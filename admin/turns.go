package admin

import (
	"context"
	"sync"
)

// mostMembers bounds the memory that a tenant's waiting requests hold.
const mostMembers = 32

// turns serves a few of each tenant's requests at a time, and has the others wait.
type turns struct {
	each int

	mu     sync.Mutex
	queues map[string]*queue
}

type queue struct {
	served  chan struct{}
	members int // served or waiting
}

// take waits for a turn. It fails if too many wait already, or ctx ends first.
func (t *turns) take(ctx context.Context, tenant string) (leave func(), ok bool) {
	served, members := t.count(tenant, 1)
	if members > mostMembers {
		t.count(tenant, -1)
		return nil, false
	}
	select {
	case served <- struct{}{}:
		return func() {
			<-served
			t.count(tenant, -1)
		}, true
	case <-ctx.Done():
		t.count(tenant, -1)
		return nil, false
	}
}

func (t *turns) count(tenant string, change int) (served chan struct{}, members int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[string]*queue{}
	}
	q := t.queues[tenant]
	if q == nil {
		q = &queue{served: make(chan struct{}, t.each)}
		t.queues[tenant] = q
	}
	if q.members += change; q.members == 0 {
		delete(t.queues, tenant)
	}
	return q.served, q.members
}
