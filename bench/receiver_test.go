package main

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReceiverRefusesAnUnsignedEvent(t *testing.T) {
	r, err := listen(t.Context(), 1, func(error) {})
	require.NoError(t, err)
	defer r.close()
	require.ErrorContains(t, r.accept(http.Header{}, []byte(`{"data":`+plainEvent(0).payload+`}`), 0), "did not verify")
	require.Zero(t, r.arrived)
}

func TestNumberOfNeedsTheWholePayload(t *testing.T) {
	body := `{"type":"order.paid","data":` + plainEvent(17).payload + `}`
	n, ok := numberOf([]byte(body))
	require.True(t, ok)
	require.Equal(t, 17, n)
	for end := range len(body) - len("}") {
		_, ok := numberOf([]byte(body[:end]))
		require.False(t, ok, body[:end])
	}
}
