package admin

import (
	"context"
	"time"
)

// recent keeps the latest result of a read that many requests ask for. They must not change it.
type recent[T any] struct {
	turn  chan struct{} // has an element while one of them reads
	value T
	began time.Time
}

func newRecent[T any]() *recent[T] { return &recent[T]{turn: make(chan struct{}, 1)} }

// get returns a result whose read began no more than maxAge before the call. A failure is not kept.
func (r *recent[T]) get(ctx context.Context, maxAge time.Duration, read func(context.Context) (T, error)) (value T, err error) {
	oldest := time.Now().Add(-maxAge)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if r.began.After(oldest) {
		return r.value, nil
	}
	began := time.Now()
	if value, err = read(ctx); err == nil {
		r.value, r.began = value, began
	}
	return value, err
}
