// Package signer verifies and signs webhooks in the formats of Standard
// Webhooks, Svix, GitLab, Stripe, GitHub, Slack and Shopify. It depends on the
// standard library alone.
//
// A receiver puts a [Verifier] in front of its handler:
//
//	verifier, err := signer.NewVerifier(signer.Stripe, secret)
//	…
//	http.Handle("POST /webhooks", verifier.Middleware(handler))
//
// A sender builds each attempt with [Signer.NewRequest]. [Config] makes either
// one with options, such as GitHub's SHA-1 header or an Ed25519 endpoint id.
package signer
