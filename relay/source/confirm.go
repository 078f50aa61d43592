package source

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
)

// Confirm lets the slot move to lsn. The caller vouches that nothing before it can still be lost.
func (s *Stream) Confirm(lsn pglogrepl.LSN) {
	for old := s.confirmed.Load(); uint64(lsn) > old; old = s.confirmed.Load() {
		if s.confirmed.CompareAndSwap(old, uint64(lsn)) {
			s.requestReport()
		}
	}
}

// Confirmed is the furthest position that has been confirmed.
func (s *Stream) Confirmed() pglogrepl.LSN { return pglogrepl.LSN(s.confirmed.Load()) }

func (s *Stream) requestReport() {
	select {
	case s.report <- struct{}{}:
	default:
	}
}

// Report tells the server the confirmed position until ctx ends, and once more
// then. It runs beside Read, so that the server hears from us while we don't read.
func (s *Stream) Report(ctx context.Context) error {
	heartbeat := time.NewTicker(time.Second)
	defer heartbeat.Stop()
	for {
		select {
		case <-ctx.Done():
			return s.sendStatus(ctx, false)
		case <-heartbeat.C:
			// An idle server speaks only when asked to, and its silence must mean something.
			if err := s.sendStatus(ctx, true); err != nil {
				return err
			}
		case <-s.report:
			if err := s.sendStatus(ctx, false); err != nil {
				return err
			}
			// In a busy cluster the position moves with every commit of every table.
			select {
			case <-ctx.Done():
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
}

func (s *Stream) sendStatus(ctx context.Context, askForReply bool) error {
	// The call ignores its context.
	_ = s.conn.pg.Conn().SetWriteDeadline(time.Now().Add(10 * time.Second))
	err := pglogrepl.SendStandbyStatusUpdate(ctx, s.conn.pg, pglogrepl.StandbyStatusUpdate{
		WALWritePosition: s.Confirmed(), // also sent as the flush position, which moves the slot
		ReplyRequested:   askForReply,
	})
	if err != nil {
		return fmt.Errorf("write to the replication stream: %w", err)
	}
	return nil
}
