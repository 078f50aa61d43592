package relay

import (
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
)

// walSamples say when the WAL had reached the positions that the slot has yet
// to pass. Unlike commit times, they show a lag when nothing arrives at all.
type walSamples []walSample

type walSample struct {
	lsn pglogrepl.LSN
	at  time.Time
}

const maxWALSamples = 512

func (s *walSamples) add(lsn pglogrepl.LSN, at time.Time) {
	old := *s
	if len(old) > 0 && old[len(old)-1].lsn >= lsn {
		return
	}
	if len(old) == maxWALSamples {
		// Each pair becomes its later position at its earlier time, so a lag may be overstated but never hidden.
		for i := range len(old) / 2 {
			old[i] = walSample{old[2*i+1].lsn, old[2*i].at}
		}
		*s = old[:len(old)/2]
	}
	*s = append(*s, walSample{lsn, at})
}

// lag forgets the samples up to confirmed, and returns the age of the next.
func (s *walSamples) lag(confirmed pglogrepl.LSN, now time.Time) time.Duration {
	if *s = slices.DeleteFunc(*s, func(w walSample) bool { return w.lsn <= confirmed }); len(*s) == 0 {
		return 0
	}
	return now.Sub((*s)[0].at)
}

func (c *census) noteWAL(flushed pglogrepl.LSN) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.samples.add(flushed, now)
	c.samples.lag(c.confirmed(), now)
}

func (c *census) confirmed() pglogrepl.LSN {
	if stream := c.t.stream.Load(); stream != nil {
		return stream.Confirmed()
	}
	return 0
}

// lag also goes by r, if there is one, since a backlog may be older than the term and its samples.
func (c *census) lag(r *reading) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	lag := c.samples.lag(c.confirmed(), time.Now())
	if r != nil && lag > 0 {
		return max(lag, r.headAge)
	}
	return lag
}
