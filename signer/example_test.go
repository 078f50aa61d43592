package signer_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/outbox-relay/outbox-relay/signer"
)

func Example() {
	const secret = "relay-github-test"

	verifier, err := signer.NewVerifier(signer.GitHub, secret)
	if err != nil {
		panic(err)
	}
	receiver := httptest.NewServer(verifier.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Println(signer.DeliveryID(r.Context()), string(body))
	})))
	defer receiver.Close()

	sender, err := signer.NewSigner(signer.GitHub, secret)
	if err != nil {
		panic(err)
	}
	req, err := sender.NewRequest(context.Background(), receiver.URL, signer.Message{ID: "evt_1", Type: "order.paid"}, []byte(`{"total": 42}`))
	if err != nil {
		panic(err)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status)
	// Output:
	// evt_1 {"total": 42}
	// 200 OK
}

func ExampleConfig() {
	verifier, err := signer.Config{
		Dialect: signer.Standard,
		Secrets: []string{"whpk_llGnHQPPHcFmnMxtMAF+d5ZDlxfSTIrDdtNs3K8Wm74="},
		Options: signer.Options{"endpoint_id": "billing"},
		MaxBody: 1 << 20,
	}.NewVerifier()
	if err != nil {
		panic(err)
	}
	_, err = verifier.Verify(http.Header{}, nil)
	fmt.Println(err)
	// Output: missing header Webhook-Signature: check the sender's dialect, and that no proxy removes it
}
