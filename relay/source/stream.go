package source

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Stream reads committed rows from a slot.
type Stream struct {
	conn    *Conn
	decoder decoder

	// received may be confirmed once every item read so far is durable.
	received  pglogrepl.LSN
	confirmed atomic.Uint64
	report    chan struct{}

	redescribed bool
}

// StreamStart says where a stream begins.
type StreamStart struct {
	Slot      string
	Confirmed pglogrepl.LSN  // the slot's position
	After     event.Position // rows up to here are durable, whatever the slot says
	Overlap   pglogrepl.LSN  // rows committed before here may repeat those of a scan
	// RevisionPrefix names the messages whose content is a revision.
	RevisionPrefix string
}

// Stream starts replication. The connection can do nothing else afterwards.
func (c *Conn) Stream(ctx context.Context, o Outbox, start StreamStart) (*Stream, error) {
	err := pglogrepl.StartReplication(ctx, c.pg, quote(start.Slot), start.After.LSN, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "messages 'true'", "publication_names '" + quote(o.Publication) + "'"},
	})
	if err != nil {
		return nil, explainSlot("stream from", start.Slot, err)
	}
	s := &Stream{
		conn:     c,
		decoder:  decoder{tables: o.Tables, after: start.After, overlap: start.Overlap, relations: map[uint32]*relation{}, revisionPrefix: start.RevisionPrefix},
		received: start.Confirmed,
		report:   make(chan struct{}, 1),
	}
	s.confirmed.Store(uint64(start.Confirmed))
	return s, nil
}

// Read passes on rows as they arrive, until ctx ends or something fails. Each
// batch, which may be empty, comes with the position to confirm once it and
// all before it are durable.
func (s *Stream) Read(ctx context.Context, emit func([]Item, pglogrepl.LSN) error) error {
	// The driver's own context handling costs too much for each message, and
	// would interrupt Report's writes as well.
	stop := context.AfterFunc(ctx, func() { _ = s.conn.pg.Conn().SetReadDeadline(time.Now()) })
	defer stop()

	frontend := s.conn.pg.Frontend()
	var items []Item
	size := 0
	for {
		item, position, err := s.next(frontend)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return explainStream(err)
		}
		s.received = max(s.received, position)
		if item.Event != nil {
			items = append(items, item)
			size += item.Event.Size()
		}
		if frontend.ReadBufferLen() > 0 && len(items) < batchItems && size < batchBytes {
			continue
		}
		if err := emit(items, s.received); err != nil {
			return err
		}
		clear(items)
		items, size = items[:0], 0
	}
}

// TakeRevision is the highest revision announced since the last call, or 0. It is for Read's callback.
func (s *Stream) TakeRevision() (revision int64) {
	revision, s.decoder.revision = s.decoder.revision, 0
	return revision
}

// Redescribed reports whether the server has described a table since the last
// call, as it does after a change to the table or the publication. It is for Read's emit.
func (s *Stream) Redescribed() bool {
	was := s.redescribed
	s.redescribed = false
	return was
}

// next reads one message, which may hold an item, a position to confirm, or neither.
func (s *Stream) next(frontend *pgproto3.Frontend) (Item, pglogrepl.LSN, error) {
	message, err := frontend.Receive()
	if err != nil {
		return Item{}, 0, err
	}
	switch message := message.(type) {
	case *pgproto3.CopyData:
		return s.copyData(message.Data)
	case *pgproto3.ErrorResponse:
		return Item{}, 0, pgconn.ErrorResponseToPgError(message)
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return Item{}, 0, errors.New("the server ended it, as it does when shutting down")
	}
	return Item{}, 0, nil
}

func (s *Stream) copyData(data []byte) (Item, pglogrepl.LSN, error) {
	switch {
	case len(data) == 0:
	case data[0] == pglogrepl.XLogDataByteID:
		xlog, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return Item{}, 0, err
		}
		if bytes.HasPrefix(xlog.WALData, []byte{byte(pglogrepl.MessageTypeRelation)}) {
			s.redescribed = true
		}
		return s.decoder.decode(xlog.WALData)
	case data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if keepalive.ReplyRequested {
			s.requestReport()
		}
		// Inside a transaction its position says nothing of the rows still to come.
		if err != nil || s.decoder.open {
			return Item{}, 0, err
		}
		return Item{}, keepalive.ServerWALEnd, nil
	}
	return Item{}, 0, nil
}
