package send

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

var acceptances = map[string]int{
	"HTTP/1.1 204 No Content\r\nDate: Mon, 04 Jan 2027 14:00:00 GMT\r\n\r\n":   204,
	"HTTP/1.1 200 OK\r\ncontent-length: 2\r\nConnection: Keep-Alive\r\n\r\nok": 200,
	"HTTP/1.1 202\r\nContent-Length: 0\r\n\r\n":                                202,

	"HTTP/1.1 200 OK\r\n\r\n":                                                    0,
	"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok":                             0,
	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\nHTTP/1.1 200 OK\r\n\r\n":        0,
	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n":          0,
	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n": 0,
	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n 1\r\n\r\n":                         0,
	"HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\nok":                     0,
	"HTTP/1.1 204 No Content\r\n":                                                0,
	"HTTP/1.0 204 No Content\r\n\r\n":                                            0,
	"HTTP/1.1 2000\r\nContent-Length: 0\r\n\r\n":                                 0,
	"HTTP/1.1 2xx\r\nContent-Length: 0\r\n\r\n":                                  0,
	"HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n":                             0,
}

func TestOnlyAWholeAndPlainSuccessTakesTheShortCut(t *testing.T) {
	for response, status := range acceptances {
		require.Equal(t, status, plainAcceptance([]byte(response)), response)
	}
}

func FuzzPlainAcceptanceAgreesWithNetHTTP(f *testing.F) {
	for response := range acceptances {
		f.Add([]byte(response))
	}
	f.Fuzz(func(t *testing.T, response []byte) {
		status := plainAcceptance(response)
		if status == 0 {
			return
		}
		in := bufio.NewReader(bytes.NewReader(response))
		want, err := http.ReadResponse(in, nil)
		require.NoError(t, err)
		defer want.Body.Close()
		require.Equal(t, want.StatusCode, status)
		require.False(t, want.Close)
		_, err = io.ReadAll(want.Body)
		require.NoError(t, err)
		_, err = in.Peek(1)
		require.ErrorIs(t, err, io.EOF)
	})
}
