package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// usage holds running totals.
type usage struct {
	at                                  time.Time
	senderCPU, postgresCPU, receiverCPU time.Duration
	walBytes                            int64
}

func (t *trial) usage(ctx context.Context) (u usage, err error) {
	u.senderCPU, u.receiverCPU = t.exitedCPU, processCPU(os.Getpid())
	if t.sender != nil {
		u.senderCPU += processCPU(t.sender.Pid())
	}
	pidFile, err := os.ReadFile(filepath.Join(t.pg.Dir(), "postmaster.pid"))
	if err != nil {
		return u, err
	}
	postmaster, _, _ := strings.Cut(string(pidFile), "\n")
	u.postgresCPU = familyCPU(postmaster)
	err = t.db.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint").Scan(&u.walBytes)
	u.at = time.Now()
	return u, err
}

// costs returns what each of n things has cost since an earlier reading, and the sender's peak memory.
func (t *trial) costs(ctx context.Context, before usage, n int) ([]figure, error) {
	after, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(n) }
	figures := []figure{
		{name: senderCPU, value: each(after.senderCPU - before.senderCPU)},
		{name: postgresCPU, value: each(after.postgresCPU - before.postgresCPU)},
		{name: receiverCPU, value: each(after.receiverCPU - before.receiverCPU)},
		{name: wal, value: float64(after.walBytes-before.walBytes) / float64(n)},
	}
	if t.sender == nil {
		return figures, nil
	}
	peak, err := peakMemory(t.sender.Pid())
	return append(figures, peak), err
}

// peakMemory is a running process's highest resident memory so far.
func peakMemory(pid int) (figure, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
	if err != nil {
		return figure{}, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return figure{name: memory, value: kib / 1024}, err
}

// processCPU reads a process's CPU clock, which is finer than /proc's ticks. One that has just exited reads 0.
func processCPU(pid int) time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &used) // the id that clock_getcpuclockid(3) returns
	return time.Duration(used.Nano())
}

// familyCPU is the CPU time of a process and its children, live or finished.
func familyCPU(pid string) (total time.Duration) {
	// Positions after the command's name; see proc_pid_stat(5).
	const parent, childrenUser, childrenSystem = 1, 13, 14
	const tick = 10 * time.Millisecond
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // A process may have just exited.
		fields, own := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])), filepath.Base(filepath.Dir(path))
		if len(fields) <= childrenSystem || (own != pid && fields[parent] != pid) {
			continue
		}
		id, _ := strconv.Atoi(own)
		user, _ := strconv.Atoi(fields[childrenUser])
		system, _ := strconv.Atoi(fields[childrenSystem])
		total += processCPU(id) + time.Duration(user+system)*tick
	}
	return total
}

// procField reads the value from a "name: value" line.
func procField(path, name string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
