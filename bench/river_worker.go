package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

const riverWorkerCommand = "river-worker"

type webhookArgs struct {
	Type string `json:"type"`
	// A string, because River stores jsonb, which would rewrite an object.
	Payload string `json:"payload"`
	// Endpoint tells the jobs of a fan-out apart.
	Endpoint int `json:"endpoint,omitempty"`
}

func (webhookArgs) Kind() string { return "webhook" }

// runRiverWorker is the River contender's process. It reads the relay's variables.
func runRiverWorker(ctx context.Context) error {
	// Trade memory for speed: speed is what River is compared on.
	debug.SetGCPercent(400)

	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(os.Getenv("OUTBOX_ENDPOINT_SECRET"), "whsec_"))
	if err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, os.Getenv("OUTBOX_DATABASE_URL")+"&pool_max_conns=50")
	if err != nil {
		return err
	}
	defer pool.Close()

	var inFlight, connections int
	if _, err := fmt.Sscan(os.Getenv("RIVER_TUNING"), &inFlight, &connections); err != nil {
		return err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(os.Getenv("OUTBOX_CA")))
	workers := river.NewWorkers()
	river.AddWorker(workers, &webhookWorker{
		url: os.Getenv("OUTBOX_ENDPOINT_URL"),
		key: key,
		// No connection is closed for being idle.
		client: &http.Client{Transport: &http.Transport{
			MaxIdleConnsPerHost: inFlight, MaxConnsPerHost: connections,
			DisableCompression: true, TLSClientConfig: &tls.Config{RootCAs: trusted},
		}},
	})
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers:       workers,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: inFlight}},
		FetchCooldown: river.FetchCooldownMin,
		// LISTEN wakes the worker. This catches a job whose NOTIFY the
		// inserter held back, which by default could wait a second.
		FetchPollInterval: 20 * time.Millisecond,
		JobTimeout:        15 * time.Second,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	slog.New(slog.NewJSONHandler(os.Stderr, nil)).Info(relayproc.Ready)
	<-client.Stopped()
	return nil
}

type webhookWorker struct {
	river.WorkerDefaults[webhookArgs]
	url    string
	key    []byte
	client *http.Client
}

// Work sends the same Standard Webhooks request as the relay.
func (w *webhookWorker) Work(ctx context.Context, job *river.Job[webhookArgs]) error {
	body := []byte(`{"type":"` + job.Args.Type + `","timestamp":"` +
		job.CreatedAt.UTC().Format(time.RFC3339Nano) + `","data":` + job.Args.Payload + `}`)
	id, now := strconv.FormatInt(job.ID, 10), strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, w.key)
	mac.Write([]byte(id + "." + now + "."))
	mac.Write(body)

	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url+"/"+strconv.Itoa(job.Args.Endpoint), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
	res, err := w.client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	if _, err := io.Copy(io.Discard, res.Body); err != nil {
		return err
	}
	if res.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %s", res.Status)
	}
	return nil
}
