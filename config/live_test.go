package config

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPollKeepsTheLastGoodSettings(t *testing.T) {
	const name, first, second = "OUTBOX_ADMIN_TOKEN_FILE", "MARK-first-0123456789", "MARK-second-0123456789-abcdef"
	path := writeFile(t, first)
	live := NewLive(load(t, name+"="+path))
	var verdict error
	// settle writes the file and polls, and returns the news that a log would get.
	settle := func(content string, polls int) (news []string) {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		for range polls {
			if changed, err := live.Poll(func(_, _ *Config) error { return verdict }); changed != nil {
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

func TestPollDoesNotReadAPipeAgain(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	_, err = w.WriteString(testSecret)
	require.NoError(t, errors.Join(err, w.Close()))
	live := NewLive(load(t, setURL, fmt.Sprint("OUTBOX_ENDPOINT_SECRET_FILE=/dev/fd/", r.Fd())))
	for range 3 {
		changed, err := live.Poll(nil)
		require.NoError(t, err)
		require.Empty(t, changed)
	}
}
