package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPollKeepsTheLastGoodSettings(t *testing.T) {
	const name, first, second = "OUTBOX_ADMIN_TOKEN_FILE", "MARK-first-0123456789", "MARK-second-0123456789-abcdef"
	path := writeFile(t, first)
	live := NewLive(load(t, name+"="+path))
	group := live.FileGroups()[0]
	var verdict error
	// settle writes the file and polls, and returns the news that a log would get.
	settle := func(content string, polls int) (news []string) {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		for range polls {
			if changed, err := group.Poll(func(_, _ *Config) error { return verdict }); changed != nil {
				require.Equal(t, []string{name}, changed)
				news = append(news, fmt.Sprint(err))
			}
		}
		return news
	}
	require.Empty(t, settle(first+"\n", 5))
	require.Empty(t, settle("", 1), "briefly empty")
	require.Empty(t, settle(second[:20], 1), "half written")
	require.Equal(t, []string{name + ": the file is empty: write the value to it, or leave the setting out"}, settle("", 20))
	require.Equal(t, []string{"<nil>"}, settle(first, 5), "put back")
	require.NotContains(t, settle("MARK", 20)[0], "MARK")
	verdict = errors.New("not yet")
	require.Equal(t, []string{"not yet"}, settle(second, 20))
	require.Equal(t, first, live.Current().Admin.Token)

	verdict = nil
	require.Equal(t, []string{"<nil>"}, settle(second, retryPolls))
	require.Equal(t, second, live.Current().Admin.Token)
}

func TestUnrelatedFilesRotateApart(t *testing.T) {
	var environ []string
	paths := map[string]string{}
	for name, value := range map[string]string{
		"DATABASE_URL": "postgres://old/shop", "ENDPOINT_URL": "https://old.example.com", "ENDPOINT_SECRET": testSecret,
		"ADMIN_TOKEN": "old-admin-0123456789", "ADMIN_READ_TOKEN": "old-read-0123456789",
	} {
		paths[name] = writeFile(t, value)
		environ = append(environ, prefix+name+fileSuffix+"="+paths[name])
	}
	live := NewLive(load(t, environ...))
	groups := live.FileGroups()
	for name, value := range map[string]string{
		"DATABASE_URL": "postgres://next/shop", "ENDPOINT_URL": "https://next.example.com", "ENDPOINT_SECRET": "",
		"ADMIN_TOKEN": "next-admin-0123456789", "ADMIN_READ_TOKEN": "short",
	} {
		require.NoError(t, os.WriteFile(paths[name], []byte(value), 0o600))
	}

	// The check of the database URL ends only once the token has changed.
	var polls sync.WaitGroup
	revoked := make(chan struct{})
	for _, g := range groups {
		polls.Go(func() {
			for range 2 {
				changed, _ := g.Poll(func(old, next *Config) error {
					if next.DatabaseURL != old.DatabaseURL {
						select {
						case <-revoked:
						case <-time.After(time.Minute):
							return errors.New("the token was held back")
						}
					}
					return nil
				})
				if slices.Contains(changed, "OUTBOX_ADMIN_TOKEN_FILE") {
					close(revoked)
				}
			}
		})
	}
	polls.Wait()
	c := live.Current()
	require.Equal(t, []string{"postgres://next/shop", "old.example.com", "next-admin-0123456789", "old-read-0123456789"},
		[]string{c.DatabaseURL, c.Endpoint.URL.Host, c.Admin.Token, c.Admin.ReadToken})
}

func TestPollDoesNotReadAPipeAgain(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	_, err = w.WriteString(testSecret)
	require.NoError(t, errors.Join(err, w.Close()))
	group := NewLive(load(t, setURL, fmt.Sprint("OUTBOX_ENDPOINT_SECRET_FILE=/dev/fd/", r.Fd()))).FileGroups()[0]
	for range 3 {
		changed, err := group.Poll(nil)
		require.NoError(t, err)
		require.Empty(t, changed)
	}
}
