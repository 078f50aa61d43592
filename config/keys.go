package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

const (
	keySize = 32
	maxKeys = 16
)

func parseKeys(text string) (endpoint.Keys, error) {
	var raw [][]byte
	for i, item := range items(text) {
		item = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(item, "="))
		key, err := base64.RawStdEncoding.DecodeString(item)
		if err != nil || len(key) != keySize {
			return nil, fmt.Errorf("key %d is not %d bytes in base64: make one with `outbox-relay keygen --encryption-key`", i+1, keySize)
		}
		raw = append(raw, key)
	}
	if len(raw) == 0 && text != "" {
		return nil, errors.New("is a list with no key in it: fill it in, or unset it")
	}
	if len(raw) > maxKeys {
		return nil, fmt.Errorf("has %d keys, and the limit is %d: remove the oldest", len(raw), maxKeys)
	}
	return endpoint.NewKeys(raw...)
}

func maskKeys(keys endpoint.Keys) string {
	return strings.TrimSuffix(strings.Repeat("***,", len(keys)), ",")
}
