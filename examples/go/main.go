// Command go is a webhook receiver on net/http.
package main

import (
	"cmp"
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/signer"
)

func main() {
	verifier, err := signer.NewVerifier(signer.Standard, os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal("WEBHOOK_SECRET: ", err)
	}
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal("DATABASE_URL: ", err)
	}
	go work(context.Background(), pool)

	// The middleware limits the body, verifies its raw bytes and leaves them readable.
	http.Handle("POST /webhooks", verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = store(r.Context(), pool, signer.DeliveryID(r.Context()), body)
		}
		if err != nil {
			log.Print("inbox: ", err)
			w.WriteHeader(http.StatusInternalServerError) // the sender tries again
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})))

	server := http.Server{Addr: "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8000"), ReadTimeout: 30 * time.Second}
	log.Fatal(server.ListenAndServe())
}
