package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"
)

const adminToken = "the-benchmarks-own-admin-token"

// visitor is a client of one of the relay's listeners. It follows no redirect, so a sign-in form can't pass for a page.
type visitor struct {
	base   string
	client *http.Client
	home   string // of the portal that it has entered
}

// visit finds a listener by the message with which the relay logs its address.
func (t *trial) visit(ctx context.Context, message string) (*visitor, error) {
	if err := t.sender.WaitFor(ctx, message); err != nil {
		return nil, err
	}
	for line := range strings.Lines(t.sender.Log()) {
		var entry struct{ Msg, Address string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == message {
			jar, err := cookiejar.New(nil)
			stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			return &visitor{base: "http://" + entry.Address, client: &http.Client{Jar: jar, CheckRedirect: stay}}, err
		}
	}
	return nil, fmt.Errorf("the relay's log no longer holds %q", message)
}

type reply struct {
	body     []byte
	location string
}

func (v *visitor) get(ctx context.Context, path string) error {
	_, err := v.ask(ctx, "GET", path, "", "")
	return err
}

// post sends a form, and returns where it leads.
func (v *visitor) post(ctx context.Context, path string, form url.Values) (string, error) {
	r, err := v.ask(ctx, "POST", path, "application/x-www-form-urlencoded", form.Encode())
	return r.location, err
}

func (v *visitor) ask(ctx context.Context, method, path, contentType, body string) (r reply, _ error) {
	req, err := http.NewRequestWithContext(ctx, method, v.base+path, strings.NewReader(body))
	if err != nil {
		return r, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + adminToken}, "Content-Type": {contentType}}
	res, err := v.client.Do(req)
	if err != nil {
		return r, err
	}
	defer res.Body.Close()
	r.location = res.Header.Get("Location")
	r.body, err = io.ReadAll(res.Body)
	if res.StatusCode >= 400 || method == "GET" && res.StatusCode != http.StatusOK {
		return r, fmt.Errorf("%s %s answered %s: %.300s", method, path, res.Status, r.body)
	}
	return r, err
}

// every calls do now, and then at intervals until stop returns. An error fails the trial.
func (t *trial) every(interval time.Duration, do func() error) (stop func()) {
	var running sync.WaitGroup
	stopping, tick := make(chan struct{}), time.Tick(interval)
	running.Go(func() {
		for {
			if err := do(); err != nil {
				t.fail(err)
			}
			select {
			case <-stopping:
				return
			case <-tick:
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}
}
