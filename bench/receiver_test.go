package main

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestReceiverRefusesAnUnsignedEvent(t *testing.T) {
	p := newPayloads(500)
	r, err := listen(workload{events: 1}.at(1), p, func(error) {})
	require.NoError(t, err)
	defer r.server.Close()
	_, err = r.answer(http.Header{}, p.nth(0), 0)
	require.ErrorContains(t, err, "did not verify")
	require.Zero(t, r.accepted)
}

func TestReceiverSeesAKeyOutOfOrder(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	r := receiver{workload: workload{keys: 2}, arrivals: []time.Time{at(3), at(1), at(4), at(2)}}
	require.NoError(t, r.checkOrder())
	r.arrivals[2] = at(2)
	require.ErrorContains(t, r.checkOrder(), "event 2 arrived before event 0")
}

func TestPayloadsAreJSONOfTheirSize(t *testing.T) {
	for _, size := range []int{200, 500, 20_000, 1_000_000} {
		payload := newPayloads(size).nth(12_345)
		require.True(t, json.Valid(payload))
		require.Len(t, payload, size)
	}
}

func TestNumberOfNeedsTheWholePayload(t *testing.T) {
	p := newPayloads(500)
	body := `{"type":"order.paid","data":` + string(p.nth(17)) + `}`
	n, ok := p.numberOf([]byte(body))
	require.True(t, ok)
	require.Equal(t, 17, n)
	for end := range len(body) - len("}") {
		_, ok := p.numberOf([]byte(body[:end]))
		require.False(t, ok, body[:end])
	}
}
